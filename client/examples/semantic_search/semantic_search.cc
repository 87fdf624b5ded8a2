// Finds the sentences that are nearest in meaning to each query, with a pretrained encoder. The
// embeddings never leave the daemon: a query sends token ids, and receives indices and scores.
//
// Usage: semantic_search FOLDER, on a folder that prepare.py has filled

#include <graphd/graphd.h>

#include <fstream>
#include <iterator>
#include <span>
#include <sstream>

namespace {

using graphd::Handle;
using graphd::Output;
using graphd::Tensor;

constexpr size_t kBatchSize = 16;
constexpr size_t kAnswers = 3;

struct Sentence {
  std::vector<int64_t> tokens;
  std::string text;
};

std::vector<Sentence> ReadSentences(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<Sentence> sentences;
  for (std::string ids, text; std::getline(file, ids, '\t') && std::getline(file, text);) {
    std::istringstream numbers(ids);
    sentences.push_back({{std::istream_iterator<int64_t>(numbers), {}}, text});
  }
  graphd::Require(!sentences.empty(), graphd::kBadFile,
                  "found no sentences in {}; prepare.py writes that file", path.string());
  return sentences;
}

// Turns a batch of sentences into unit vectors.
class Encoder {
 public:
  Encoder(graphd::Session& session, const std::filesystem::path& path)
      : model_(session.ImportModel(path)) {
    // Normalising makes the sum over the real tokens as good as their mean.
    const Output mask =
        session.Op("Cast", {model_.inputs["attention_mask"]}, {{"DstT", graphd::DType::kFloat32}});
    const Output tokens = model_.outputs["last_hidden_state"] * session.Op("ExpandDims", {mask, 2});
    const Output sum = session.Op("Sum", {tokens, 1});
    const Output square = session.Op("Sum", {sum * sum, 1}, {{"keep_dims", true}});
    embeddings_ = sum * session.Op("Rsqrt", {square});
  }

  const Output& embeddings() const { return embeddings_; }

  // Pads the sentences to the longest of them.
  graphd::Feeds Feed(std::span<const Sentence> batch) const {
    int64_t length = 0;
    for (const Sentence& sentence : batch) length = std::max(length, std::ssize(sentence.tokens));
    const auto zeros = [&] {
      return Tensor::Zeros(graphd::DType::kInt64, {std::ssize(batch), length});
    };
    Tensor ids = zeros();
    Tensor mask = zeros();
    for (size_t row = 0; row < batch.size(); ++row) {
      std::ranges::copy(batch[row].tokens, ids.mutable_data<int64_t>() + row * length);
      std::fill_n(mask.mutable_data<int64_t>() + row * length, batch[row].tokens.size(), 1);
    }
    return {{model_.inputs["input_ids"], ids},
            {model_.inputs["attention_mask"], mask},
            {model_.inputs["token_type_ids"], zeros()}};
  }

 private:
  graphd::Model model_;
  Output embeddings_;
};

// A matrix in the daemon, with a row for each sentence.
Handle BuildIndex(graphd::Session& session, const Encoder& encoder,
                  std::span<const Sentence> sentences) {
  graphd::Feeds batches;
  std::vector<graphd::Input> parts;
  for (size_t first = 0; first < sentences.size(); first += kBatchSize) {
    const auto batch = sentences.subspan(first, std::min(kBatchSize, sentences.size() - first));
    const Output part = session.Placeholder<float>();
    batches.emplace_back(part, session.Keep(encoder.embeddings(), encoder.Feed(batch)));
    parts.emplace_back(part);
  }
  parts.emplace_back(0);  // The axis.
  return session.Keep(session.Op("ConcatV2", parts), batches);
}

void Search(const std::filesystem::path& folder) {
  const std::vector<Sentence> sentences = ReadSentences(folder / "sentences.tokens");
  const std::vector<Sentence> queries = ReadSentences(folder / "queries.tokens");
  auto session = graphd::Session::Local();
  const Encoder encoder(session, folder / "model.onnx");
  const Handle index = BuildIndex(session, encoder, sentences);

  // The search is added to the graph that has just been running.
  const Output rows = session.Placeholder<float>(index.shape());
  const Output cosines =
      session.Op("MatMul", {encoder.embeddings(), rows}, {{"transpose_b", true}});
  const int answers = static_cast<int>(std::min(kAnswers, sentences.size()));
  const Output top = session.Op("TopKV2", {cosines, answers});

  const graphd::SessionStats before = session.stats();
  for (const Sentence& query : queries) {
    graphd::Feeds feeds = encoder.Feed({&query, 1});
    feeds.emplace_back(rows, index);
    const std::vector<Tensor> found = session.Run({top.output(0), top.output(1)}, feeds);
    fmt::print("{}\n", query.text);
    for (int i = 0; i < answers; ++i) {
      const int32_t row = found[1].values<int32_t>()[i];
      fmt::print("  {:.5f}  #{}  {}\n", found[0].values<float>()[i], row, sentences[row].text);
    }
  }
  const graphd::SessionStats after = session.stats();
  fmt::print("\nkept:     {} bytes in {} handle, for {} sentences\n", after.handle_bytes,
             after.handles, sentences.size());
  fmt::print("received: {} bytes, for {} queries\n", after.bytes_received - before.bytes_received,
             queries.size());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    graphd::Require(argc == 2, graphd::kBadRequest, "name the folder that prepare.py has filled");
    Search(argv[1]);
  } catch (const graphd::Error& error) {
    fmt::print(stderr, "semantic_search: {}\n", error.what());
    return 1;
  }
}
