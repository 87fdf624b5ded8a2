#pragma once

#include <map>

#include "graphd/stored/state.pb.h"
#include "runtime/device/device_set.h"
#include "server/state/blobs.h"

// Tensors, to and from their stored form.
namespace graphd::server::state {

// A larger tensor gets blobs of its own.
inline constexpr int64_t kLargestInlineBytes = 16 << 10;

// A page of nodes ends after so many, or after a large one.
inline constexpr int kNodesPerPage = 256;
inline constexpr size_t kLargeNodeBytes = 1 << 20;

bool IsSmall(const Tensor& tensor);
// In `message` itself.
void EncodeSmall(const Tensor& tensor, stored::Value& message);
// All the elements of a dense tensor's buffer as a vector, so that views of one buffer have one
// base, in whichever session they are. A tensor of strings stands for itself.
Tensor WholeBufferOf(const Tensor& tensor);
// Returns the blob of a base, which views can refer to. It is a vector, or has room.
Digest PutBase(const Tensor& base, BlobSink& blobs);
// For a constant, whose base is put anew each time. It is borrowed if an `owner` is given, and does
// not pay for it.
void EncodeAlone(const Tensor& constant, BlobSink& blobs, stored::Value& message,
                 const MemoryAccount* owner = nullptr);

// The bases that have been read for one tenant.
struct KnownBase {
  Tensor tensor;
  bool borrowed;
};
using KnownBases = std::multimap<Digest, KnownBase>;

class ValueReader {
 public:
  // `lender` pays for what was borrowed; by default `account` does.
  ValueReader(BlobSource& blobs, const runtime::DeviceSet& devices, const Account& account,
              KnownBases& bases, const Account& lender = nullptr)
      : blobs_(blobs),
        devices_(devices),
        account_(account),
        lender_(lender ? lender : account),
        bases_(bases) {}

  Tensor Decode(const stored::Value& message);
  BlobSource& blobs() const { return blobs_; }
  const runtime::DeviceSet& devices() const { return devices_; }

 private:
  Tensor Decode(const stored::Tensor& message, const Account& payer);
  Tensor Decode(const stored::Value::View& view, const Account& payer);
  const Tensor& BaseOf(const stored::Value::View& view, const Account& payer);

  BlobSource& blobs_;
  const runtime::DeviceSet& devices_;
  const Account& account_;
  const Account lender_;
  KnownBases& bases_;
  std::map<Digest, Tensor> own_bases_;
};

}  // namespace graphd::server::state
