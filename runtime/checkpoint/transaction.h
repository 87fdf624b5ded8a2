#pragma once

#include <deque>
#include <mutex>

#include "runtime/checkpoint/data_dir.h"

namespace graphd::runtime::checkpoint {

// Replaces several files together. Unless Commit succeeds, all stay as they were.
class Transaction {
 public:
  Transaction() = default;
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // An empty temporary file that is to become `target`.
  const File& Create(Place target);
  // A file that is to become `target`.
  void Move(Place source, Place target);
  // Syncs the new files, renames all in the order of their coming, and syncs their folders.
  void Commit();

  // Holds off the renames of all transactions, so that files opened meanwhile belong together.
  static std::unique_lock<std::mutex> Pause();

 private:
  struct Rename {
    Place source;
    Place target;
    std::unique_ptr<File> created;
    bool exchanged = false;  // The source now names the target's old contents.

    void Do();
    void Undo() const;
  };

  std::deque<Rename> renames_;
};

// Ignores a failure.
void Remove(const Place& place);

}  // namespace graphd::runtime::checkpoint
