#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "runtime/checkpoint/data_dir.h"

namespace graphd::runtime::checkpoint {

// Replaces several files together. Unless Commit succeeds, all stay as they were.
class Transaction {
 public:
  Transaction() = default;
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  struct Draft {
    Place place;
    File file;
  };

  // An empty file in the folder of `neighbour`. It ends with the transaction unless it is moved.
  const Draft& Create(const Place& neighbour);
  // Gives a file a second name until the transaction ends. Returns false if the name is taken, or
  // the file system has no hard links.
  bool TryAlias(const Place& file, Place alias);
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
    bool exchanged = false;  // The source now names the target's old contents.

    void Do();
    void Undo() const;
  };

  std::deque<Draft> drafts_;
  std::vector<Place> aliases_;
  std::vector<Rename> renames_;
};

bool Exists(const Place& place);
// Ignores a failure.
void Remove(const Place& place);

}  // namespace graphd::runtime::checkpoint
