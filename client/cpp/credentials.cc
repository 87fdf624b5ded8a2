#include "client/cpp/credentials.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace graphd::client {
namespace {

namespace fs = std::filesystem;

std::string FromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  return std::string(absl::StripAsciiWhitespace(value != nullptr ? value : ""));
}

// Empty if there is no such file. All of these are ASCII, but an editor may have added a byte-order
// mark or made it UTF-16.
std::string ReadIfPresent(const fs::path& path) {
  std::ifstream file(path);
  if (!file && errno == ENOENT) return {};
  Require(file.good(), kBadCredentials, "cannot read {}: {}", path.string(), std::strerror(errno));
  Require(fs::is_regular_file(path), kBadCredentials, "{} is not a file", path.string());
  std::string text(std::istreambuf_iterator<char>(file), {});
  std::erase(text, '\0');
  std::erase(text, '\r');
  text.erase(0, text.find_first_not_of("\xEF\xBB\xBF\xFE\xFF"));
  absl::StripAsciiWhitespace(&text);
  Require(!text.empty(), kBadCredentials, "{} is empty", path.string());
  return text;
}

std::string ReadPem(const fs::path& path, const std::string& content) {
  const std::string text = ReadIfPresent(path);
  if (text.empty()) return text;
  Require(text.find(content + "-----") != text.rfind(content + "-----"), kBadCredentials,
          "{} holds no {} in PEM form", path.string(), absl::AsciiStrToLower(content));
  return text + "\n";
}

}  // namespace

std::shared_ptr<grpc::ChannelCredentials> LoadCredentials(fs::path folder) {
  if (folder.empty()) folder = FromEnvironment("GRAPHD_CREDENTIALS");
  grpc::SslCredentialsOptions tls;
  std::string token;
  std::string source = folder / "token";
  if (!folder.empty()) {
    tls = {.pem_root_certs = ReadPem(folder / "ca.pem", "CERTIFICATE"),
           .pem_private_key = ReadPem(folder / "key.pem", "PRIVATE KEY"),
           .pem_cert_chain = ReadPem(folder / "cert.pem", "CERTIFICATE")};
    token = ReadIfPresent(source);
    Require(tls.pem_private_key.empty() == tls.pem_cert_chain.empty(), kBadCredentials,
            "{} has only one of cert.pem and key.pem", folder.string());
    Require(!(tls.pem_root_certs + tls.pem_cert_chain + token).empty(), kBadCredentials,
            "{} is not a tenant's folder: it has no ca.pem, token or cert.pem", folder.string());
  }
  if (token.empty() && tls.pem_cert_chain.empty()) {
    token = FromEnvironment("GRAPHD_TOKEN");
    source = "$GRAPHD_TOKEN";
  }
  if (token.empty()) return folder.empty() ? nullptr : grpc::SslCredentials(tls);
  Require(std::ranges::all_of(token, absl::ascii_isgraph), kBadCredentials,
          "{} must hold a token alone, which is one word of ASCII", source);
  return grpc::CompositeChannelCredentials(grpc::SslCredentials(tls),
                                           grpc::AccessTokenCredentials(token));
}

}  // namespace graphd::client
