#include "runtime/core/tensor.h"

#include "runtime/core/constant_buffer.h"

#include "tests/support/fails_with.h"

namespace graphd {
namespace {

TEST_CASE("sizes that are negative or overflow are refused") {
  const int64_t huge = int64_t{1} << 40;
  CHECK_FAILS(Tensor::Allocate(DType::kFloat32, {2, -3}), kBadSize, "negative");
  CHECK_FAILS(Tensor::Allocate(DType::kFloat32, {2, -1}), kBadSize, "negative");
  CHECK_FAILS(Tensor::Allocate(DType::kFloat32, {huge, huge}), kBadSize, "overflows");
  CHECK_FAILS(Tensor::Allocate(DType::kFloat32, {0, huge, huge}), kBadSize, "overflows");
  CHECK_FAILS(Shape::OfRank(kMaxRank + 1), kBadSize, "rank");
  CHECK(Tensor::Allocate(DType::kFloat32, {0, huge}).size() == 0);
}

TEST_CASE("broadcasting keeps what is known of partial shapes") {
  CHECK(Broadcast({-1, 1, 3}, {4, -1}) == Shape{-1, 4, 3});
  CHECK(Broadcast({1}, {-1}) == Shape{-1});
  CHECK(Broadcast({0}, {1}) == Shape{0});
  CHECK_FALSE(Broadcast(Shape::UnknownRank(), {2}).has_rank());
  CHECK_FAILS(Broadcast({2, 3}, {4}), kShapeMismatch, "[2,3] and [4]");
}

TEST_CASE("a tensor is charged to its account and the parent until its last view goes") {
  const auto daemon = std::make_shared<MemoryAccount>(nullptr, 1000, "the limit");
  const auto session = std::make_shared<MemoryAccount>(daemon);
  Tensor view = Tensor::Allocate(DType::kFloat64, {100}, session).View({10}, {2});
  CHECK(daemon->used() == 800);
  CHECK_FAILS(Tensor::Allocate(DType::kUInt8, {201}, session), kOutOfMemory, "the limit of 1000");
  CHECK(session->used() == 800);
  view = {};
  CHECK(session->used() == 0);
  CHECK(daemon->used() == 0);
}

TEST_CASE("the characters of strings are charged") {
  const auto account = std::make_shared<MemoryAccount>();
  const Tensor tensor = Tensor::Of<std::string_view>({2}, {"abc", "de"}, account);
  CHECK(account->used() == 2 * sizeof(std::string_view) + 5);
  CHECK(tensor.values<std::string_view>()[1] == "de");
}

TEST_CASE("only a tensor that nothing else can see is exclusive") {
  const Tensor tensor = Tensor::Zeros(DType::kInt32, {4});
  CHECK(tensor.exclusive());
  CHECK_FALSE(tensor.Reshaped({2, 2}).exclusive());
  CHECK_FALSE(Tensor::Zeros(DType::kInt32, {4}).Frozen().exclusive());
}

TEST_CASE("a constant's derived form is made and charged once") {
  const auto account = std::make_shared<MemoryAccount>();
  const ConstantBuffer constant(std::make_shared<Buffer>(100, account));
  int fills = 0;
  const auto fill = [&](const auto& /*elements*/, Buffer& /*form*/) { ++fills; };
  CHECK(&constant.Derive("packed", 50, fill, nullptr) ==
        &constant.Derive("packed", 50, fill, nullptr));
  CHECK(fills == 1);
  CHECK(account->used() == 150);
}

TEST_CASE("a constant lets go of elements that a form holds, until they are read in place") {
  const auto account = std::make_shared<MemoryAccount>();
  const Tensor constant = Tensor::Of<int8_t>({3}, {1, 2, 3}, account).Frozen();
  const auto reverse = [](const Buffer& from, const Buffer& to) {
    std::reverse_copy(from.data(), from.data() + 3, to.data());
  };
  const auto derive = [&](std::string_view key) {
    ConstantBuffer::Of(constant).Derive(
        key, 3, [&](const auto& elements, Buffer& form) { reverse(*elements, form); },
        [&](const Buffer& form, const auto& elements) { reverse(form, *elements); });
  };
  derive("first");
  CHECK(account->used() == 3);
  CHECK(ConstantBuffer::Borrow(constant).data<int8_t>()[0] == 1);
  CHECK(account->used() == 3);
  CHECK(constant.data<int8_t>()[2] == 3);
  CHECK(account->used() == 6);
  derive("second");
  CHECK(account->used() == 9);
}

}  // namespace
}  // namespace graphd
