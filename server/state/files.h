#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/checkpoint/file.h"
#include "server/state/blobs.h"

// The files of a state folder. All that is made here is open to its owner alone.
namespace graphd::server::state {

using runtime::checkpoint::File;
using std::filesystem::path;

File Open(const path& file);
// Makes it empty.
File Create(const path& file);
// Does nothing if there is one.
void MakeFolder(const path& folder);
void Rename(const path& from, const path& to);
void ReadWhole(const path& file, std::string& bytes);
// Of what nothing refers to. What cannot be removed stays until the next start.
void RemoveLeftover(const path& file_or_folder);

// A record is a message behind the format's version and a checksum.
std::string Seal(const google::protobuf::MessageLite& message);
// Fails if the file is damaged, or of a later format.
void ReadRecord(const path& file, google::protobuf::MessageLite& message);
// Whatever happens, `file` is then as it was or has `record`. The change lasts once the folder has
// been synced.
void Replace(const path& file, std::string_view record);

}  // namespace graphd::server::state
