// graphd's side of model_bench.py, which runs the peer in its own process and calls the turns.
// Usage: model_bench TARGET MODEL FOLDER
//
// For each count on standard input, it runs the model that many times on FOLDER/INPUT.npy, writes
// the first output to FOLDER/result.npy, and prints a line with the seconds that each run took.

#include <graphd/graphd.h>

#include <chrono>
#include <iostream>

namespace graphd::bench {
namespace {

void TakeTurn(Session& session, const Model& model, const std::filesystem::path& folder,
              int count) {
  using Clock = std::chrono::steady_clock;
  Feeds feeds;
  for (const Ports::Port& input : model.inputs) {
    feeds.emplace_back(input.tensor, ReadNpy(folder / (input.name + ".npy")));
  }
  const Ports::Port& output = *model.outputs.begin();
  Tensor result;
  std::string times;
  for (int i = 0; i < count; ++i) {
    const Clock::time_point start = Clock::now();
    result = session.Run(output.tensor, feeds);
    times += fmt::format(" {}", std::chrono::duration<double>(Clock::now() - start).count());
  }
  WriteNpy(folder / "result.npy", result);
  std::cout << times << std::endl;
}

void Main(int argc, char** argv) {
  Require(argc == 4, kBadRequest, "run this through: python -m tests.bench.model_bench");
  Session session = Session::Connect(argv[1]);
  const Model model = session.ImportModel(argv[2]);
  for (int count = 0; std::cin >> count;) TakeTurn(session, model, argv[3], count);
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { graphd::bench::Main(argc, argv); }
