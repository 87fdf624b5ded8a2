#include "server/state/page_writer.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <tuple>

#include "runtime/kernels/movement/append.h"
#include "server/encode.h"

namespace graphd::server::state {
namespace {

// Below this, a second copy of a tensor costs less than its handle does.
constexpr int64_t kSmallestSharedBytes = 256;
constexpr int kItemsPerPage = 32;
// No choice of names makes a page too large for a message.
constexpr int kMostItemsPerPage = 1024;
constexpr size_t kLongNameBytes = 64 << 10;

// Decided by the name alone, so that adding or removing an item changes one page.
bool EndsPage(const std::string& name) {
  return name.size() > kLongNameBytes ||
         static_cast<uint8_t>(DigestOf(name)[0]) % kItemsPerPage == 0;
}

}  // namespace

struct PageWriter::Item {
  enum class Kind { kHandle, kVariable, kRandomStream };

  Kind kind;
  size_t position;  // In the snapshot.
  std::string name;
  uint64_t version = 0;  // Of a variable; for a stream, its position.
  Tensor tensor;         // Until a base has taken it.
  DeviceId device = tensor.device();
  std::unique_ptr<stored::Value::View> view;

  std::string identity() const {
    return absl::StrCat(static_cast<int>(kind), " ", name.size(), " ", name, " ", version, " ");
  }
};

std::vector<Digest> PageWriter::Put(runtime::Snapshot snapshot, Digests& needed) {
  last_ = std::exchange(current_, {});
  std::vector<Item> items = ItemsOf(snapshot);
  PutBases(items);
  std::vector<Digest> pages;
  for (auto first = items.begin(), item = first; item != items.end(); ++item) {
    if (item + 1 != items.end() && item - first < kMostItemsPerPage && !EndsPage(item->name))
      continue;
    pages.push_back(PutPage({first, item + 1}, snapshot));
    first = item + 1;
  }
  for (const auto& [identity, blobs] : current_) needed.insert(blobs.begin(), blobs.end());
  last_.clear();
  return pages;
}

std::vector<PageWriter::Item> PageWriter::ItemsOf(runtime::Snapshot& snapshot) {
  std::vector<Item> items;
  items.reserve(snapshot.variables.size() + snapshot.handles.size());
  for (size_t i = 0; i < snapshot.variables.size(); ++i) {
    auto& [name, type, value, changes] = snapshot.variables[i];
    items.push_back({Item::Kind::kVariable, i, name, changes, std::move(value)});
  }
  for (size_t i = 0; i < snapshot.handles.size(); ++i) {
    auto& [name, tensor] = snapshot.handles[i];
    items.push_back({Item::Kind::kHandle, i, absl::StrCat(name.client, "-", name.counter), 0,
                     std::move(tensor)});
  }
  for (const auto& [name, position] : snapshot.random_positions) {
    items.push_back({Item::Kind::kRandomStream, 0, name, position});
  }
  return items;
}

// Tensors that share their memory do so again once they are restored.
void PageWriter::PutBases(std::vector<Item>& items) {
  absl::flat_hash_map<std::tuple<const Buffer*, DType, bool, int64_t>, size_t> group_of;
  std::vector<std::vector<Item*>> groups;
  for (Item& item : items) {
    const Tensor& tensor = item.tensor;
    if (!tensor || tensor.size() == 0 || tensor.buffer()->bytes() < kSmallestSharedBytes) continue;
    const auto [group, is_new] =
        group_of.try_emplace({tensor.buffer().get(), tensor.dtype(), kernels::IsAppended(tensor),
                              tensor.offset() % static_cast<int64_t>(SizeOf(tensor.dtype()))},
                             groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(&item);
  }
  for (const std::vector<Item*>& group : groups) {
    if (group.size() > 1 || !IsSmall(group[0]->tensor)) PutBaseOf(group);
  }
}

void PageWriter::PutBaseOf(const std::vector<Item*>& sharers) {
  const auto element_bytes = static_cast<int64_t>(SizeOf(sharers[0]->tensor.dtype()));
  const auto begin_of = [&](const Item* item) { return item->tensor.offset() / element_bytes; };
  const auto end_of = [&](const Item* item) { return begin_of(item) + item->tensor.size(); };
  const int64_t first = begin_of(std::ranges::min(sharers, {}, begin_of));
  const Item* last = std::ranges::max(sharers, {}, end_of);
  const Tensor base =
      kernels::IsAppended(last->tensor)
          ? last->tensor
          : WholeBufferOf(last->tensor.View({end_of(last) - first}, {1}, first - begin_of(last)));
  const int64_t begin = base.offset() / element_bytes;
  // Nothing writes to memory while a handle, or one version of a variable, sees it.
  const Digest digest =
      Remembered(absl::StrCat("base ", sharers[0]->identity(), first, " ", end_of(last)),
                 [&](BlobSink& blobs) { PutBase(base, blobs); });
  for (Item* item : sharers) {
    item->view = std::make_unique<stored::Value::View>();
    item->view->set_base(digest);
    item->view->set_offset(begin_of(item) - begin);
    wire::Encode(item->tensor.shape(), *item->view->mutable_shape());
    item->view->set_borrowed(base.buffer()->account().get() != owner_);
    item->tensor = {};
  }
}

Digest PageWriter::PutPage(std::span<Item> items, const runtime::Snapshot& snapshot) {
  const auto encode_value = [&](const Item& item, stored::Value& value) {
    if (item.view) *value.mutable_view() = *item.view;
    if (item.tensor) EncodeSmall(item.tensor, value);
    if (item.device != 0) value.set_device(devices_[item.device].name());
  };
  std::string identity;
  for (const Item& item : items) {
    absl::StrAppend(&identity, item.identity(), item.view ? item.view->SerializeAsString() : "");
  }
  Digest digest = Remembered(identity, [&](BlobSink& blobs) {
    stored::Page page;
    for (const Item& item : items) {
      if (item.kind == Item::Kind::kHandle) {
        stored::Page::Handle& handle = *page.add_handles();
        handle.mutable_name()->set_client(snapshot.handles[item.position].first.client);
        handle.mutable_name()->set_counter(snapshot.handles[item.position].first.counter);
        encode_value(item, *handle.mutable_value());
      } else if (item.kind == Item::Kind::kVariable) {
        stored::Page::Variable& variable = *page.add_variables();
        variable.set_name(item.name);
        Encode(snapshot.variables[item.position].type, *variable.mutable_type());
        if (item.view || item.tensor) encode_value(item, *variable.mutable_value());
      } else {
        stored::Page::RandomStream& stream = *page.add_random_streams();
        stream.set_name(item.name);
        stream.set_position(item.version);
      }
    }
    blobs.PutMessage(page);
  });
  for (Item& item : items) item.tensor = {};
  return digest;
}

Digest PageWriter::Remembered(const std::string& identity, absl::FunctionRef<void(BlobSink&)> put) {
  const Digest key = DigestOf(identity);
  if (auto memo = last_.extract(key)) return (current_[key] = std::move(memo.mapped())).back();
  RecordingSink recorder(blobs_);
  put(recorder);
  return (current_[key] = std::move(recorder.digests)).back();
}

}  // namespace graphd::server::state
