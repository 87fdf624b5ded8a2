#include "runtime/kernels/products/batcher.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::kernels {
namespace {

// With more rows of its own, a product is bound by arithmetic and gains nothing from company.
constexpr int64_t kMostOwnRows = 8;
constexpr int64_t kFullBatchRows = 64;
// A run that takes longer than this from one product to the next is left behind.
constexpr std::chrono::milliseconds kPatience{20};
// Runs that keep coming and failing must not hold one up for ever.
constexpr std::chrono::milliseconds kLongestWait{250};

// Each run's rows of `rows` times `matrix`. None if that fails, or if the run that does the work is
// cancelled, since each of the others may yet succeed alone.
std::vector<Tensor> MultiplyStacked(const std::vector<Tensor>& rows, const Tensor& matrix,
                                    Companions::Kernel kernel, DType result_type,
                                    const Workspace& workspace) try {
  const int64_t depth = matrix.dim(matrix.rank() - 2);
  const int64_t columns = matrix.dim(matrix.rank() - 1);
  int64_t count = 0;
  for (const Tensor& part : rows) count += part.dim(0);
  const Tensor stack = Tensor::Allocate(rows[0].dtype(), {count, depth}, workspace.account());
  const Tensor product = Tensor::Allocate(result_type, {count, columns}, workspace.account());
  std::vector<Tensor> results;
  int64_t first = 0;
  for (const Tensor& part : rows) {
    Tensor place = Narrowed(stack, 0, first, part.dim(0));
    Copy(part, place, workspace);
    results.push_back(Narrowed(product, 0, first, part.dim(0)));
    first += part.dim(0);
  }
  Shape shape = matrix.shape();
  shape[shape.rank() - 2] = count;
  Tensor output = product.Reshaped(shape);
  kernel(stack, matrix, output, workspace);
  return results;
} catch (const std::exception&) {
  return {};
}

}  // namespace

Companions::Companions(Batcher& batcher, Route route)
    : batcher_(batcher),
      route_(std::move(route)),
      first_stop_(
          static_cast<int>(std::ranges::find_if(route_, std::identity()) - route_.begin())) {
  const Lock lock(batcher_.mutex_);
  batcher_.runs_.push_back(this);
  if (Batcher::Regulars& regulars = batcher_.regulars_;
      regulars.first_weights == route_[first_stop_] && began_ < regulars.expected_until) {
    --regulars.absent;
    regulars.expected_until = began_ + regulars.grace;
  }
}

Companions::~Companions() {
  const Lock lock(batcher_.mutex_);
  Leave();
  std::erase(batcher_.runs_, this);
  if (!had_company_) return;
  const Clock::time_point now = Clock::now();
  Batcher::Regulars& regulars = batcher_.regulars_;
  const bool more = regulars.first_weights == route_[first_stop_] && now < regulars.expected_until;
  const auto grace = std::min<Clock::duration>((now - began_) / 8, Cancellation::kPollInterval);
  regulars = {route_[first_stop_], more ? regulars.absent + 1 : 1, grace, now + grace};
}

Companions* Companions::Approach(int stop) {
  approaching_ = stop;
  return weights() != nullptr ? this : nullptr;
}

bool Companions::Multiply(const Tensor& a, const Tensor& b, Tensor& c, Kernel kernel,
                          const Workspace& workspace) {
  const int64_t depth = a.dim(a.rank() - 1);
  if (depth == 0 || serving_) return false;
  const int64_t count = a.size() / depth;
  Tensor rows = count <= kMostOwnRows ? Dense(a, workspace).Reshaped({count, depth}) : Tensor();

  Lock lock(batcher_.mutex_);
  if (!rows) Leave();
  if (state_ == State::kGone) return false;
  WakeWaiters(std::exchange(next_stop_, approaching_ + 1), approaching_);
  state_ = State::kWaiting;
  rows_ = std::move(rows);
  matrix_ = b;
  kernel_ = kernel;
  WaitForThoseBehind(lock, workspace);
  if (state_ == State::kWaiting) Serve(lock, c.dtype(), workspace);
  rows_ = matrix_ = {};
  const Tensor result = std::exchange(result_, {});
  lock.unlock();

  had_company_ = static_cast<bool>(result);
  if (!result) return false;
  Copy(result.Reshaped(c.shape()), c, workspace);
  ++shared_;
  return true;
}

void Companions::WaitForThoseBehind(Lock& lock, const Workspace& workspace) {
  const Clock::time_point give_up = Clock::now() + kLongestWait;
  while (state_ == State::kWaiting) {
    const Clock::duration time = TimeToWait();
    if (time <= time.zero()) break;
    if (Clock::now() > give_up) return Leave();
    WaitOrLeave(lock, time, workspace);
  }
  while (state_ == State::kBeingServed) WaitOrLeave(lock, Cancellation::kPollInterval, workspace);
}

void Companions::WaitOrLeave(Lock& lock, Clock::duration time, const Workspace& workspace) {
  if (changed_.wait_for(lock, time) == std::cv_status::no_timeout) return;
  // The check may keep this run waiting for its turn, and the others must not wait with it.
  absl::Cleanup leave_if_cancelled = [&] {
    lock.lock();
    Leave();
  };
  lock.unlock();
  workspace.CheckCancelled();
  std::move(leave_if_cancelled).Cancel();
  lock.lock();
}

// Until it should look again; zero if it should go on.
// A run that is nearly done does better to finish, and to meet the others on its next call.
Companions::Clock::duration Companions::TimeToWait() {
  const int stop = next_stop_ - 1;
  const int64_t farthest = 2 * (std::ssize(route_) - stop);
  const Clock::time_point now = Clock::now();
  int64_t rows = 0;
  bool anyone = false;
  for (Companions* other : batcher_.runs_) {
    if (WaitsBeside(*other)) rows += other->rows_.dim(0);
    const int behind = stop - other->next_stop_;
    if (other->state_ == State::kGone || behind < 0 || behind > farthest) continue;
    if (stop >= std::ssize(other->route_) || other->route_[stop] != route_[stop]) continue;
    if (other->state_ == State::kTravelling && now - other->last_seen_ > kPatience) {
      other->Leave();
    } else {
      anyone = true;
    }
  }
  if (rows >= kFullBatchRows) return {};
  if (anyone) return Cancellation::kPollInterval;
  const Batcher::Regulars& regulars = batcher_.regulars_;
  const bool expects_more =
      stop == first_stop_ && regulars.first_weights == route_[stop] && regulars.absent > 0;
  return expects_more ? regulars.expected_until - now : Clock::duration();
}

bool Companions::WaitsBeside(const Companions& other) const {
  return other.state_ == State::kWaiting && other.next_stop_ == next_stop_ &&
         other.kernel_ == kernel_ && IsSameView(other.matrix_, matrix_);
}

void Companions::Serve(Lock& lock, DType result_type, const Workspace& workspace) {
  std::vector<Tensor> rows;
  rows.reserve(batcher_.runs_.size());
  for (Companions* run : batcher_.runs_) {
    if (!WaitsBeside(*run)) continue;
    run->state_ = State::kBeingServed;
    run->server_ = this;
    run->place_ = rows.size();
    rows.push_back(run->rows_);
  }
  WakeWaiters(next_stop_ - 1, next_stop_);  // Those that see the weights in another way.
  std::vector<Tensor> results;
  if (rows.size() > 1) {
    lock.unlock();
    serving_ = true;
    results = MultiplyStacked(rows, matrix_, kernel_, result_type, workspace);
    serving_ = false;
    lock.lock();
  }
  // Some may have been cancelled meanwhile, and be gone.
  for (Companions* run : batcher_.runs_) {
    if (run->state_ != State::kBeingServed || run->server_ != this) continue;
    if (!results.empty()) run->result_ = std::move(results[run->place_]);
    run->state_ = State::kTravelling;
    run->last_seen_ = Clock::now();
    run->changed_.notify_one();
  }
}

// For the rest of the run it neither waits nor is waited for.
void Companions::Leave() {
  if (std::exchange(state_, State::kGone) == State::kGone) return;
  WakeWaiters(next_stop_, static_cast<int>(route_.size()));
}

void Companions::WakeWaiters(int first_stop, int end_stop) {
  for (Companions* run : batcher_.runs_) {
    const int stop = run->next_stop_ - 1;
    if (run->state_ == State::kWaiting && stop >= first_stop && stop < end_stop) {
      run->changed_.notify_one();
    }
  }
}

}  // namespace graphd::kernels
