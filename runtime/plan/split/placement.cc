#include "runtime/plan/split/placement.h"

#include <algorithm>
#include <set>

namespace graphd::runtime {
namespace {

// These reach into the session or its files, which the master has.
bool NeedsMaster(const Node& node) {
  constexpr std::string_view kOps[] = {
      "VarHandleOp", "GetSessionHandle", "GetSessionTensor",  "DeleteSessionTensor",
      "SaveV2",      "RestoreV2",        "MergeV2Checkpoints"};
  return std::ranges::count(kOps, node.op->name) > 0;
}

bool IsResource(const TensorType& type) { return type.dtype == DType::kResource; }

// What the functions that a node calls ask for.
struct Demands {
  bool master = false;
  std::set<DeviceId> devices;

  void Add(const Demands& more) {
    master |= more.master;
    devices.insert(more.devices.begin(), more.devices.end());
  }
};

class Placer {
 public:
  Placer(const Draft& draft, const Placement& placement)
      : draft_(draft), placement_(placement), sites_(draft.nodes.size()) {}

  Places Run() && {
    for (const auto& node : draft_.nodes) {
      try {
        sites_[node->id] = SiteOf(*node);
      } catch (const Error& error) {
        throw error.AtNode(node->name, node->written_op->name);
      }
    }
    places_.workers.resize(sites_.size());
    for (auto node = draft_.nodes.rbegin(); node != draft_.nodes.rend(); ++node) Settle(**node);
    return std::move(places_);
  }

 private:
  static constexpr DeviceId kMaster = 0;

  struct Site {
    bool runs = true;                // Feeds and constants do not.
    std::optional<DeviceId> device;  // None until a reader settles it.
    Residence outputs;
  };

  Site SiteOf(const Node& node) {
    if (node.id < std::ssize(draft_.feeds)) {
      Residence fed =
          node.id < std::ssize(placement_.feeds) ? placement_.feeds[node.id] : Residence();
      if (!fed.device || !IsResource(node.outputs[0]))
        fed.device = node.device ? node.device : fed.device;
      return {.runs = false, .outputs = fed};
    }
    if (node.Is("Const")) return {.runs = false, .outputs = {node.device, BytesOf(node)}};
    if (node.Is("VarHandleOp")) {
      const DeviceId wanted = node.device.value_or(placement_.home);
      return {.device = kMaster, .outputs = {placement_.pin_variable(node, wanted)}};
    }
    if (NeedsMaster(node)) return {.device = kMaster};

    Demands demands;
    for (const Function* callee : node.Callees()) demands.Add(DemandsOf(*callee));
    const std::set<DeviceId> resources = ResourceDevicesOf(node);
    Require(resources.size() < 2 || !node.Callees().empty(), kUnsupported,
            "its variables or lists are on different workers; give them one device");
    std::optional<DeviceId> device = resources.empty() ? node.device : *resources.begin();
    if (!device && demands.devices.size() == 1) device = *demands.devices.begin();
    if (!device) device = NearLargestInput(node);
    if (!device && (!node.Callees().empty() || std::ranges::any_of(node.outputs, IsResource))) {
      device = placement_.home;
    }
    if (node.Callees().empty()) return {.device = device, .outputs = {device, BytesOf(node)}};

    demands.devices.insert(resources.begin(), resources.end());
    demands.devices.insert(*device);
    if (*device >= placement_.first_remote && !demands.master && demands.devices.size() == 1) {
      return {.device = device, .outputs = {device, BytesOf(node)}};
    }
    NoteCallees(node, *device);
    return {.device = kMaster, .outputs = {.bytes = BytesOf(node)}};
  }

  // Readers come later in the draft, so they have been settled.
  void Settle(const Node& node) {
    Site& site = sites_[node.id];
    if (!site.runs) return;
    const DeviceId device = site.device.value_or(
        node.outputs.empty() && node.inputs.empty() ? kMaster : placement_.home);
    if (device >= placement_.first_remote) places_.workers[node.id] = device;
    // The master has no say in where the inputs of what it must do itself are made.
    if (site.device == kMaster && !node.device && !site.outputs.device) return;
    for (const Endpoint input : node.inputs) {
      if (Site& maker = sites_[input.node->id]; !maker.device) maker.device = device;
    }
  }

  // A resource that goes through a loop on the master comes out where it went in.
  const Residence& ResidenceOf(Endpoint value) const {
    while (value.node->Is("While") && IsResource(value.type()) &&
           sites_[value.node->id].device == kMaster) {
      value = value.node->inputs[value.index];
    }
    return sites_[value.node->id].outputs;
  }

  // All devices of the master's own count as one.
  std::set<DeviceId> ResourceDevicesOf(const Node& node) const {
    std::set<DeviceId> devices;
    for (const Endpoint input : node.inputs) {
      const std::optional<DeviceId> device = ResidenceOf(input).device;
      if (!IsResource(input.type()) || !device) continue;
      devices.insert(*device >= placement_.first_remote ? *device : kMaster);
    }
    return devices;
  }

  std::optional<DeviceId> NearLargestInput(const Node& node) const {
    const Residence* largest = nullptr;
    for (const Endpoint input : node.inputs) {
      const Residence& residence = sites_[input.node->id].outputs;
      if (residence.device && (largest == nullptr || residence.bytes > largest->bytes)) {
        largest = &residence;
      }
    }
    if (largest != nullptr) return largest->device;
    // A gate between two nodes of one worker should not cut its segment in two.
    return node.Is("NoOp") && !node.control_inputs.empty()
               ? sites_[node.control_inputs.back()->id].device
               : std::nullopt;
  }

  // Where shapes are open, a result is taken to be as large as the largest input.
  int64_t BytesOf(const Node& node) const {
    if (node.outputs.size() == 1 && node.outputs[0].shape.is_known() &&
        !IsResource(node.outputs[0])) {
      const TensorType& type = node.outputs[0];
      return type.shape.num_elements() * static_cast<int64_t>(SizeOf(type.dtype));
    }
    int64_t bytes = 0;
    for (const Endpoint input : node.inputs) {
      bytes = std::max(bytes, sites_[input.node->id].outputs.bytes);
    }
    return bytes;
  }

  Demands DemandsOf(const Function& function) {
    if (const auto known = demands_.find(&function); known != demands_.end()) return known->second;
    Demands demands;
    for (const auto& node : function.nodes) {
      demands.master |= NeedsMaster(*node);
      if (node->device) demands.devices.insert(*node->device);
      for (const Function* callee : node->Callees()) demands.Add(DemandsOf(*callee));
    }
    return demands_[&function] = demands;
  }

  void NoteCallees(const Node& node, DeviceId home) {
    for (const Function* callee : node.Callees()) {
      Placement inner{
          placement_.first_remote, home, {}, placement_.pin_variable, placement_.passes_off};
      for (size_t i = node.inputs.size() - callee->parameters.size(); i < node.inputs.size(); ++i) {
        inner.feeds.push_back(ResidenceOf(node.inputs[i]));
      }
      places_.callees.try_emplace(callee, std::move(inner));
    }
  }

  const Draft& draft_;
  const Placement& placement_;
  std::vector<Site> sites_;
  absl::flat_hash_map<const Function*, Demands> demands_;
  Places places_;
};

}  // namespace

Places Place(const Draft& draft, const Placement& placement) {
  return Placer(draft, placement).Run();
}

}  // namespace graphd::runtime
