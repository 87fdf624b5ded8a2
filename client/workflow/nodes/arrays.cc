#include "client/workflow/nodes/arrays.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <cmath>
#include <limits>

#include "client/workflow/base/text.h"
#include "graphd/npy.h"

namespace graphd::workflow {
namespace {

void Flatten(const Setting& value, const Shape& shape, int axis, std::vector<Setting>& elements) {
  const bool is_list = value.form == Setting::Form::kList;
  if (is_list != (axis < shape.rank()) || (is_list && std::ssize(value.items) != shape[axis])) {
    value.Refuse("the lists of an array must be equally long and deep");
  }
  if (!is_list) elements.emplace_back(value).key = "value";
  for (const Setting& item : value.items) Flatten(item, shape, axis + 1, elements);
}

DType NaturalType(const std::vector<Setting>& elements) {
  DType dtype = DType::kInt64;
  for (const Setting& element : elements) {
    int64_t whole = 0;
    if (element.Text() == "true" || element.text == "false") return DType::kBool;
    if (!absl::SimpleAtoi(element.text, &whole)) dtype = DType::kFloat64;
  }
  return dtype;
}

template <class T>
T ElementOf(const Setting& element) {
  if constexpr (std::is_same_v<T, bool>) {
    return element.Flag();
  } else if constexpr (std::is_integral_v<T>) {
    if (!std::in_range<T>(element.Integer()))
      element.Refuse("{} does not fit {}", element.text, DTypeOf<T>());
    return static_cast<T>(element.Integer());
  } else {
    return static_cast<T>(element.Number());
  }
}

// A model chooses the names of its outputs, and each must stay the name of a file of its own.
fs::path FileOf(const Task& task, size_t port) {
  const std::string& name = task.node().ports[port].name;
  const bool plain = name.size() < 200 && std::ranges::all_of(name, [](char c) {
                       return absl::ascii_isalnum(c) || c == '_';
                     });
  return task.folder() / (plain ? name + ".npy" : fmt::format("output-{}.npy", port));
}

std::vector<Handle> RunInDaemon(Task& task, const std::vector<Array>& inputs,
                                const BuildOutputs& build) {
  Daemon& daemon = task.services().daemon;
  std::string key = fmt::format("node {}", static_cast<const void*>(&task.node()));
  for (const Array& input : inputs)
    key += Describe(input.handle(daemon).dtype(), input.handle(daemon).shape());
  const auto& [placeholders, outputs] = daemon.Once(key, [&] {
    std::vector<Output> fed;
    for (const Array& input : inputs) {
      fed.push_back(
          daemon.session().Placeholder(input.handle(daemon).dtype(), input.handle(daemon).shape()));
    }
    return std::pair(fed, build(fed));
  });
  Request request{.keep = outputs, .stop = task.services().stop};
  for (size_t i = 0; i < inputs.size(); ++i)
    request.feeds.emplace_back(placeholders[i], inputs[i].handle(daemon));
  return daemon.session().Execute(request).handles;
}

}  // namespace

Array::Array(std::string digest, Handle handle) {
  shared_->digest = std::move(digest);
  shared_->handle = std::move(handle);
}

Array::Array(std::string digest, std::function<Tensor()> read) {
  shared_->digest = std::move(digest);
  shared_->read = std::move(read);
}

Array Array::OfFile(const fs::path& path) {
  return {Digest(ReadBytes(path)), [path] { return ReadNpy(path); }};
}

const Handle& Array::handle(Daemon& daemon) const {
  const std::lock_guard lock(shared_->mutex);
  if (!shared_->handle) shared_->handle = daemon.session().Upload(shared_->read());
  return shared_->handle;
}

Tensor Array::Value() const { return shared_->read ? shared_->read() : shared_->handle.Download(); }

Array LiteralArray(const Setting& value, std::optional<DType> dtype) {
  Shape shape;
  for (const Setting* level = &value; level->form == Setting::Form::kList;
       level = level->items.data()) {
    shape.push_back(std::ssize(level->items));
    if (level->items.empty()) break;
  }
  std::vector<Setting> elements;
  Flatten(value, shape, 0, elements);
  Tensor tensor;
  DispatchArithmetic(dtype.value_or(NaturalType(elements)), [&]<class T>(T) {
    tensor = Tensor::Allocate(DTypeOf<T>(), shape);
    std::ranges::transform(elements, tensor.mutable_data<T>(), ElementOf<T>);
  });
  return {Digest(Describe(tensor.dtype(), shape).append(tensor.data<char>(), tensor.bytes())),
          [tensor] { return tensor; }};
}

DType ReadDType(const Setting& name) {
  Names valid;
  for (auto number = static_cast<int>(DType::kBool); number <= static_cast<int>(DType::kFloat64);
       ++number) {
    valid.emplace_back(ToString(static_cast<DType>(number)));
  }
  return *ParseDType(name.Choice(valid));
}

std::string Describe(DType dtype, const Shape& shape) { return fmt::format("{} {}", dtype, shape); }

Outcome ComputeArrays(Task& task, const Setting& recipe, const std::vector<Array>& inputs,
                      bool stores, const BuildOutputs& build) {
  Setting whole = Setting::List({recipe});
  for (const Array& input : inputs) whole.items.emplace_back(input.digest());
  stores &= task.pass().options().stores_arrays;
  std::vector<Handle> handles;
  const auto compute = [&] {
    handles = RunInDaemon(task, inputs, build);
    std::string note;
    for (size_t port = 0; port < handles.size(); ++port) {
      if (stores) WriteNpy(FileOf(task, port), handles[port].Download());
      note += (port > 0 ? ", " : "") + Describe(handles[port].dtype(), handles[port].shape());
    }
    return note;
  };
  Outcome outcome = stores           ? task.Cached(whole, compute)
                    : task.dry_run() ? Outcome{Status::kWouldRun}
                                     : Outcome{Status::kDone, compute()};
  for (size_t port = 0; HasResults(outcome.status) && port < task.node().ports.size(); ++port) {
    const Array known = stores ? Array::OfFile(FileOf(task, port))
                               : Array(KeyOf(Setting::List({whole, port})), Handle());
    outcome.values.emplace_back(handles.empty() ? known : Array(known.digest(), handles[port]));
  }
  return outcome;
}

}  // namespace graphd::workflow
