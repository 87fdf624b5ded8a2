#include "runtime/import/tensorflow/block.h"

#include "runtime/import/tensorflow/converters.h"
#include "runtime/import/tensorflow/loops.h"

namespace graphd::runtime::tf_import {
namespace {

Value Unwrap(Value optional, const TensorType& type, Values fallback = {}) {
  fallback.insert(fallback.begin(), optional);
  return optional.builder().Op("OptionalGetValue", fallback,
                               {{"dtype", type.dtype}, {"shape", type.shape}});
}

const SourceNode& LeaderOf(const Unit& unit) {
  return unit.node != nullptr ? *unit.node : *unit.loop->loop_cond;
}

// The nodes by which others refer to a unit.
std::vector<const SourceNode*> FaceOf(const Unit& unit) {
  if (unit.node != nullptr) return {unit.node};
  std::vector<const SourceNode*> nodes = unit.loop->enters;
  for (const Loop::Variable& variable : unit.loop->variables) {
    nodes.insert(nodes.end(), variable.exits.begin(), variable.exits.end());
  }
  return nodes;
}

}  // namespace

// The If that is being filled.
struct Block::Region {
  Region(const Site& outer, Guard guard, const std::string& name)
      : guard(std::move(guard)),
        name(name),
        function(name, captured, outer.builder().workspace()),
        site(outer, function.builder(), outer.prefix()) {}

  const Guard guard;
  const std::string name;
  Values captured;
  FunctionBuilder function;
  Site site;
  absl::flat_hash_map<SourceTensor, Operand> operands;
  std::vector<SourceTensor> made;
  std::vector<const SourceNode*> nodes;
};

Block::Block(Site& site, Listener listener) : site_(site), listener_(std::move(listener)) {}

Block::~Block() = default;

void Block::Define(SourceTensor tensor, const Operand& operand) {
  entries_.emplace(tensor, Entry{operand});
}

Operands Block::Translate(const Units& units, std::span<const SourceTensor> results) {
  NoteLastUses(units, results);
  for (; position_ < units.size(); ++position_) {
    const Unit& unit = units[position_];
    Blaming(LeaderOf(unit), site_.prefix(), [&] { Translate(unit); });
  }
  CloseRegion();
  Operands operands;
  for (const SourceTensor result : results) {
    Require(!GuardOf(result).never(), kBadValue, "'{}' has no value: its branch is not taken",
            result.node->name());
    const Entry& entry = Find(result);
    site_.Begin(*result.node);
    if (entry.guard.always() && !entry.wrapped) {
      operands.push_back(entry.operand);
    } else {
      const Entry taken = FirstOf({entry}).first;
      operands.push_back({Unwrap(*taken.operand.value, *taken.wrapped)});
    }
  }
  return operands;
}

void Block::NoteLastUses(const Units& units, std::span<const SourceTensor> results) {
  for (size_t i = 0; i < units.size(); ++i) {
    ForEachEntrance(units[i], [&](const SourceNode& node) {
      for (const SourceTensor input : node.inputs) last_uses_[input] = i;
    });
  }
  for (const SourceTensor result : results) last_uses_[result] = units.size();
}

void Block::Translate(const Unit& unit) {
  const Role role = LeaderOf(unit).role;
  if (role == Role::kSwitch || role == Role::kMerge) {
    CloseRegion();
    site_.Begin(*unit.node);
    role == Role::kSwitch ? TranslateSwitch(*unit.node) : TranslateMerge(*unit.node);
    return Tell({unit.node});
  }
  // A ControlTrigger runs whichever way its inputs went.
  const Guard guard = LeaderOf(unit).op() == "ControlTrigger" ? Guard() : GuardOf(unit);
  if (!guard.always()) {
    for (const SourceNode* node : FaceOf(unit)) guards_.emplace(node, guard);
  }
  if (!guard.never()) Compute(unit, guard);
}

void Block::TranslateSwitch(const SourceNode& node) {
  const Guard guard = guards_[&node] = GuardOf(Unit{&node});
  if (guard.never()) return;
  const auto predicate = [&] {
    const Entry& entry = Find(node.input(1));
    Builder& builder = site_.builder();
    const Value value = site_.Use(entry.operand);
    const Value plain =
        entry.wrapped ? Unwrap(value, *entry.wrapped, {builder.Scalar(0, DType::kBool)}) : value;
    Require(plain.dtype() == DType::kBool, kTypeMismatch, "the condition must be a bool, got {}",
            plain.dtype());
    return plain.shape() == Shape() ? plain : builder.Op("Reshape", {plain, builder.Ints({})});
  };
  for (const bool side : {false, true}) {
    Entry entry = Find(node.input(0));
    entry.guard = guard & conditions_.SideOf(node.input(1), side, predicate);
    entries_.emplace(SourceTensor{&node, side ? 1 : 0}, std::move(entry));
  }
}

void Block::TranslateMerge(const SourceNode& node) {
  std::vector<Entry> entries;
  std::vector<int32_t> positions;
  for (int32_t i = 0; i < std::ssize(node.inputs); ++i) {
    if (GuardOf(node.inputs[i]).never()) continue;
    entries.push_back(Find(node.inputs[i]));
    positions.push_back(i);
  }
  if (entries.empty()) {
    guards_[&node] = Guard::Never();
    return;
  }
  Builder& builder = site_.builder();
  auto [merged, index] =
      entries.size() == 1 ? std::pair(entries[0], builder.Int(0)) : FirstOf(entries);
  if (merged.guard.always() && merged.wrapped)
    merged = {{Unwrap(*merged.operand.value, *merged.wrapped)}};
  const Value all = builder.Constant(Tensor::Of({std::ssize(positions)}, positions));
  guards_[&node] = merged.guard;
  entries_.emplace(SourceTensor{&node, 1},
                   Entry{{builder.Op("GatherV2", {all, index, builder.Int(0)})}, merged.guard});
  entries_.emplace(SourceTensor{&node, 0}, std::move(merged));
}

std::pair<Block::Entry, Value> Block::FirstOf(const std::vector<Entry>& entries) {
  Builder& builder = site_.builder();
  Entry first{{builder.Op("OptionalNone", {})}, entries.back().guard};
  Value index = builder.Int(0);
  for (auto i = std::ssize(entries) - 1; i >= 0; --i) {
    const Entry& entry = entries[i];
    const Value value = site_.Use(entry.operand);
    const TensorType type = entry.wrapped.value_or(value.type());
    const Value optional = entry.wrapped ? value : builder.Op("OptionalFromValue", {value});
    const Value holds = conditions_.Holds(entry.guard, builder);
    first = {{builder.Op("_Either", {holds, optional, *first.operand.value})},
             first.guard | entry.guard,
             TensorType{type.dtype, Generalize(type.shape, first.wrapped.value_or(type).shape)}};
    index = builder.Op("SelectV2", {holds, builder.Int(i), index});
  }
  return {first, index};
}

void Block::Compute(const Unit& unit, const Guard& guard) {
  const SourceNode& leader = LeaderOf(unit);
  if (region_ && region_->guard != guard) CloseRegion();
  if (!region_ && !guard.always()) {
    region_ = std::make_unique<Region>(site_, guard, site_.prefix() + leader.name());
  }
  Site& site = region_ ? region_->site : site_;
  site.Begin(leader);
  Operands inputs;
  ForEachEntrance(unit, [&](const SourceNode& node) {
    if (unit.loop) return inputs.push_back(Import(node.input(0)));
    for (const SourceTensor input : node.inputs) inputs.push_back(Import(input));
  });
  const auto define = [&](SourceTensor tensor, const Operand& operand) {
    if (!region_) return Define(tensor, operand);
    if (!entries_.contains(tensor)) region_->operands.emplace(tensor, operand);
    region_->made.push_back(tensor);
  };
  if (unit.loop) {
    const Values last = TranslateLoop(*unit.loop, inputs, site);
    for (size_t i = 0; i < last.size(); ++i) {
      for (const SourceNode* exit : unit.loop->variables[i].exits) define({exit}, {last[i]});
    }
  } else {
    int index = 0;
    const auto wanted = [&](int output) { return last_uses_.contains({&leader, output}); };
    for (const Operand& output : Convert(leader, inputs, wanted, site))
      define({&leader, index++}, output);
  }
  const std::vector<const SourceNode*> face = FaceOf(unit);
  if (!region_) return Tell(face);
  region_->nodes.insert(region_->nodes.end(), face.begin(), face.end());
}

// An input of a unit whose guard includes the input's.
Operand Block::Import(SourceTensor tensor) {
  if (region_) {
    const auto known = region_->operands.find(tensor);
    if (known != region_->operands.end()) return known->second;
  }
  const Entry& entry = Find(tensor);
  Operand operand = region_ ? entry.operand.CapturedBy(region_->function) : entry.operand;
  if (entry.wrapped) operand.value = Unwrap(*operand.value, *entry.wrapped);
  if (region_) region_->operands.emplace(tensor, operand);
  return operand;
}

void Block::CloseRegion() {
  if (!region_) return;
  const std::unique_ptr<Region> region = std::move(region_);
  ListBuilder& builder = site_.builder();
  builder.set_node_name(region->name);
  FunctionBuilder otherwise(region->name, region->captured, builder.workspace());
  std::vector<SourceTensor> exported;
  for (const SourceTensor tensor : region->made) {
    const auto last_use = last_uses_.find(tensor);
    if (last_use == last_uses_.end() || last_use->second < position_) continue;
    const auto [place, is_new] = entries_.try_emplace(tensor);
    if (!is_new) continue;
    Entry& entry = place->second = {region->operands.at(tensor), region->guard};
    if (!entry.operand.value) continue;
    const Value value = *entry.operand.value;
    if (value.constant() != nullptr) {
      entry.operand.value = builder.Constant(*value.constant());
      continue;
    }
    entry.wrapped = value.type();
    region->function.AddResults({value.builder().Op("OptionalFromValue", {value})});
    otherwise.AddResults({otherwise.builder().Op("OptionalNone", {})});
    exported.push_back(tensor);
  }
  NamedAttrs branches = {{"then_branch", region->function.Finish()},
                         {"else_branch", otherwise.Finish()}};
  Values inputs = region->captured;
  inputs.insert(inputs.begin(), conditions_.Holds(region->guard, builder));
  const Values results = builder.MultiOp("If", inputs, std::move(branches));
  for (size_t i = 0; i < results.size(); ++i) entries_.at(exported[i]).operand.value = results[i];
  Tell(region->nodes);
}

const Block::Entry& Block::Find(SourceTensor tensor) const {
  const auto found = entries_.find(tensor);
  Require(found != entries_.end(), kBadRequest, "there is no tensor '{}:{}' here",
          tensor.node->name(), tensor.index);
  return found->second;
}

Guard Block::GuardOf(const Unit& unit) const {
  Guard guard;
  if (guards_.empty()) return guard;
  ForEachEntrance(unit, [&](const SourceNode& node) {
    for (const SourceTensor input : node.inputs) guard = guard & GuardOf(input);
    for (const SourceNode* input : node.control_inputs) {
      if (const auto found = guards_.find(input); found != guards_.end()) {
        guard = guard & found->second;
      }
    }
  });
  return guard;
}

Guard Block::GuardOf(SourceTensor tensor) const {
  if (const auto entry = entries_.find(tensor); entry != entries_.end()) return entry->second.guard;
  const auto found = guards_.find(tensor.node);
  return found != guards_.end() ? found->second : Guard();
}

void Block::Tell(const std::vector<const SourceNode*>& nodes) const {
  if (listener_) listener_(nodes);
}

}  // namespace graphd::runtime::tf_import
