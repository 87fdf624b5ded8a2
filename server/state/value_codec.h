#pragma once

#include <map>

#include "graphd/stored/state.pb.h"
#include "runtime/device/device_set.h"
#include "server/state/blobs.h"

// Tensors, to and from their stored form.
namespace graphd::server::state {

// A larger tensor gets blobs of its own.
inline constexpr int64_t kLargestInlineBytes = 16 << 10;

bool IsSmall(const Tensor& tensor);
// In `message` itself.
void EncodeSmall(const Tensor& tensor, stored::Value& message);
// Returns the blob of a base, which views can refer to. It is a vector, or has room.
Digest PutBase(const Tensor& base, BlobSink& blobs);
// A tensor that shares its memory with no other.
void EncodeAlone(const Tensor& tensor, BlobSink& blobs, stored::Value& message);

// The bases that have been read for one tenant.
struct KnownBase {
  Tensor tensor;
  bool borrowed;
};
using KnownBases = std::multimap<Digest, KnownBase>;

class ValueReader {
 public:
  ValueReader(BlobSource& blobs, const runtime::DeviceSet& devices, const Account& account,
              KnownBases& bases)
      : blobs_(blobs), devices_(devices), account_(account), bases_(bases) {}

  Tensor Decode(const stored::Value& message);
  BlobSource& blobs() const { return blobs_; }
  const runtime::DeviceSet& devices() const { return devices_; }

 private:
  Tensor Decode(const stored::Tensor& message);
  Tensor Decode(const stored::Value::View& view);
  const Tensor& BaseOf(const stored::Value::View& view);

  BlobSource& blobs_;
  const runtime::DeviceSet& devices_;
  const Account& account_;
  KnownBases& bases_;
  std::map<Digest, Tensor> own_bases_;
};

}  // namespace graphd::server::state
