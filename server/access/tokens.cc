#include "server/access/tokens.h"

#include <absl/strings/str_split.h>
#include <openssl/sha.h>

#include <vector>

#include "proto/wire/tenant_name.h"
#include "runtime/core/error.h"

namespace graphd::server {
namespace {

constexpr size_t kShortestToken = 16;

std::vector<std::string> WordsBeforeComment(absl::string_view line) {
  std::vector<std::string> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  words.erase(std::ranges::find(words, '#', [](const std::string& word) { return word[0]; }),
              words.end());
  return words;
}

}  // namespace

void Tokens::Add(std::string_view text, std::string_view source) {
  const bool has_line_feeds = text.find('\n') != text.npos;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::string_view(text.data(), text.size()), has_line_feeds ? '\n' : '\r')) {
    const auto require = [&, at = ++number](bool condition, std::string_view rule) {
      Require(condition, kBadFile, "{}, line {}: {}", source, at, rule);
    };
    const std::vector<std::string> words = WordsBeforeComment(line);
    if (words.empty()) continue;
    require(line.find('\0') == line.npos, "the text must be UTF-8, not UTF-16");
    require(words.size() == 2, "expected TENANT TOKEN");
    const std::string& tenant = words[0];
    const std::string& token = words[1];
    require(wire::IsTenantName(tenant), wire::kTenantNameRule);
    require(token.size() >= kShortestToken && std::ranges::all_of(token, absl::ascii_isgraph),
            fmt::format("a token has at least {} characters, all printable ASCII", kShortestToken));
    require(tenants_.emplace(DigestOf(token), tenant).first->second == tenant,
            "another tenant has this token already");
  }
}

const std::string* Tokens::TenantOf(std::string_view token) const {
  const auto found = tenants_.find(DigestOf(token));
  return found == tenants_.end() ? nullptr : &found->second;
}

Tokens::Digest Tokens::DigestOf(std::string_view token) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace graphd::server
