#include "client/workflow/base/files.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <iconv.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/core/error.h"

namespace graphd::workflow {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

void Check(bool succeeded, std::string_view verb, const fs::path& path) {
  if (!succeeded) Fail(kBadFile, "cannot {} {}: {}", verb, path.string(), std::strerror(errno));
}

std::string FromUtf16(std::string bytes, const fs::path& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const size_t status = iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  Check(status == 0, "decode the UTF-16 of", path);
  return text.substr(0, text.size() - room);
}

}  // namespace

std::string ReadBytes(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "re"), std::fclose);
  Check(file != nullptr, "read", path);
  std::string bytes;
  char chunk[1 << 16];
  while (const size_t count = std::fread(chunk, 1, sizeof(chunk), file.get())) {
    bytes.append(chunk, count);
  }
  Check(std::ferror(file.get()) == 0, "read", path);
  return bytes;
}

std::string ReadText(const fs::path& path) {
  std::string text = ReadBytes(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = FromUtf16(text, path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  Require(text.find('\0') == std::string::npos, kBadFile,
          "{} is not text in UTF-8: it has zero bytes", path.string());
  absl::StrReplaceAll({{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}}, &text);
  return text;
}

void WriteFile(const fs::path& path, std::string_view bytes) {
  const fs::path partial = path.string() + ".partial";
  GrowingFile(partial, 0).Append(bytes);
  Check(std::rename(partial.c_str(), path.c_str()) == 0, "write", path);
}

std::string Digest(std::string_view bytes) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return absl::BytesToHexString(hash);
}

GrowingFile::GrowingFile(fs::path path, int64_t bytes)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "ae"), std::fclose), bytes_(bytes) {
  Check(file_ != nullptr && ftruncate(fileno(file_.get()), bytes) == 0, "write", path_);
}

void GrowingFile::Append(std::string_view text) {
  const size_t written = std::fwrite(text.data(), 1, text.size(), file_.get());
  Check(written == text.size() && std::fflush(file_.get()) == 0, "write", path_);
  bytes_ += std::ssize(text);
}

std::optional<FolderLock> FolderLock::Try(const fs::path& folder) {
  FolderLock lock(std::fopen((folder / ".lock").c_str(), "ae"));
  Check(lock.file_ != nullptr, "write in", folder);
  if (flock(fileno(lock.file_.get()), LOCK_EX | LOCK_NB) == 0) return lock;
  Check(errno == EWOULDBLOCK, "lock", folder);
  return std::nullopt;
}

}  // namespace graphd::workflow
