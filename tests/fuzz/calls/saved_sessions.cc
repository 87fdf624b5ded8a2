#include "server/state/session_reader.h"
#include "tests/fuzz/calls/checkpoints.h"
#include "tests/fuzz/support/field.h"

namespace graphd::fuzz {
namespace {

namespace state = server::state;

class Blobs : public state::BlobSource {
 public:
  explicit Blobs(const SavedSession& saved) : saved_(saved) {}

  std::string_view Get(const state::Digest& digest) override {
    for (Blob blob : saved_.blobs()) {
      const auto* kind = Blob::descriptor()->FindFieldByNumber(blob.contents_case());
      if (blob.digest() != digest || kind == nullptr) continue;
      if (blob.has_raw()) return last_ = blob.raw();
      return last_ = std::get<Field::Part>(Field{&blob, kind}.Get())->SerializeAsString();
    }
    Fail(state::kDamaged, "a blob is missing");
  }

 private:
  const SavedSession& saved_;
  std::string last_;
};

}  // namespace

void RestoreSession(const SavedSession& saved, runtime::Master& master) {
  Blobs blobs(saved);
  state::KnownBases bases;
  state::Restore(saved.checkpoint(), blobs, bases, master);
}

}  // namespace graphd::fuzz
