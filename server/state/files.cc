#include "server/state/files.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <google/protobuf/message_lite.h>
#include <sys/stat.h>

#include <limits>

namespace graphd::server::state {
namespace {

using runtime::checkpoint::FailWithErrno;

constexpr std::string_view kMagic = "graphd state ";
constexpr int kFormat = 1;
constexpr size_t kDigestBytes = 16;

File OpenWith(const path& file, int flags, std::string_view verb) {
  const int descriptor = open(file.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) FailWithErrno(verb, file);
  return {descriptor, file};
}

}  // namespace

File Open(const path& file) { return OpenWith(file, O_RDONLY, "read"); }

File Create(const path& file) {
  return OpenWith(file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, "write");
}

void MakeFolder(const path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) FailWithErrno("make", folder);
}

void Rename(const path& from, const path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) FailWithErrno("write", to);
}

void ReadWhole(const path& file, std::string& bytes) {
  const File opened = Open(file);
  Require(opened.size() <= std::numeric_limits<int>::max(), kDamaged, "{} is damaged",
          file.string());
  bytes.resize(opened.size());
  opened.Read(0, bytes);
}

void RemoveLeftover(const path& file_or_folder) {
  std::error_code ignored;
  std::filesystem::remove_all(file_or_folder, ignored);
}

std::string Seal(const google::protobuf::MessageLite& message) {
  const std::string payload = Serialize(message);
  return fmt::format("{}{}\n{}{}", kMagic, kFormat, DigestOf(payload), payload);
}

void ReadRecord(const path& file, google::protobuf::MessageLite& message) {
  std::string record;
  ReadWhole(file, record);
  const size_t line_end = record.find('\n');
  int format = 0;
  Require(record.starts_with(kMagic) && line_end != std::string::npos &&
              absl::SimpleAtoi(record.substr(kMagic.size(), line_end - kMagic.size()), &format) &&
              format > 0,
          kDamaged, "{} is damaged", file.string());
  Require(format <= kFormat, kUnsupported,
          "{} has format {}, from a newer graphd; this one reads up to format {}", file.string(),
          format, kFormat);
  const Digest digest = record.substr(line_end + 1, kDigestBytes);
  record.erase(0, line_end + 1 + kDigestBytes);
  Require(DigestOf(record) == digest && message.ParseFromString(record), kDamaged, "{} is damaged",
          file.string());
}

void Replace(const path& file, std::string_view record) {
  const path draft = file.string() + ".new";
  absl::Cleanup remove = [&] { RemoveLeftover(draft); };
  const File written = Create(draft);
  written.Append(record);
  written.Sync();
  Rename(draft, file);
  std::move(remove).Cancel();
}

}  // namespace graphd::server::state
