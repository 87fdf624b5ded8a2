// The C++ client's side of decoding_bench.py: greedy decoding with the cache in handles.
// Usage: decoding_bench TARGET CONTEXT
//
// It reads a prompt of that length. Then, for each count on standard input, it decodes that many
// tokens, and prints a line with the seconds that one took and the tokens.

#include <graphd/graphd.h>

#include <chrono>
#include <iostream>
#include <numeric>

namespace graphd::bench {
namespace {

constexpr std::string_view kPast = "past_key_values.";
constexpr int64_t kFirstToken = 100;

std::vector<int64_t> Counting(int64_t first, int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class Decoder {
 public:
  explicit Decoder(Session& session) : session_(session), model_(session.model()) {
    const Output best = session.Op("ArgMax", {model_.outputs["logits"], -1});
    request_.fetch = {best};
    for (const Ports::Port& input : model_.inputs) {
      if (!input.name.starts_with(kPast)) continue;
      cache_.emplace_back(input.tensor,
                          Tensor::Zeros(input.dtype, {1, input.shape[1], 0, input.shape[3]}));
      request_.keep.push_back(model_.outputs["present." + input.name.substr(kPast.size())]);
    }
  }

  // Returns the token that follows.
  int64_t Read(const std::vector<int64_t>& tokens) {
    const auto row = [](const std::vector<int64_t>& values) {
      return Tensor::Of({1, std::ssize(values)}, values);
    };
    request_.feeds = cache_;
    request_.feeds.emplace_back(model_.inputs["input_ids"], row(tokens));
    request_.feeds.emplace_back(model_.inputs["position_ids"],
                                row(Counting(length_, std::ssize(tokens))));
    length_ += std::ssize(tokens);
    request_.feeds.emplace_back(model_.inputs["attention_mask"],
                                row(std::vector<int64_t>(length_, 1)));
    const Results results = session_.Execute(request_);
    for (size_t i = 0; i < cache_.size(); ++i) cache_[i].value = results.handles[i];
    return results.values[0].values<int64_t>().back();
  }

 private:
  Session& session_;
  const Model model_;
  Request request_;
  Feeds cache_;
  int64_t length_ = 0;
};

void Main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  Require(argc == 3, kBadRequest, "run this through: python -m tests.bench.decoding_bench");
  Session session = Session::Connect(argv[1], {.model = "decoder"});
  Decoder decoder(session);
  int64_t token = decoder.Read(Counting(kFirstToken, std::stoi(argv[2])));
  for (int count = 0; std::cin >> count;) {
    std::string tokens;
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < count; ++i) {
      tokens += fmt::format(" {}", token);
      token = decoder.Read({token});
    }
    std::cout << std::chrono::duration<double>(Clock::now() - start).count() / count << tokens
              << std::endl;
  }
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { graphd::bench::Main(argc, argv); }
