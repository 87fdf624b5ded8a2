#include "client/workflow/dynamics/potential.h"

#include "client/workflow/engine/declaration.h"

namespace graphd::workflow {

Potter::Potter(const Setting& settings, bool opens_models) {
  const std::string& name = settings["name"].Choice({"deepmd", "lj"});
  Setting params = settings.Get("params");
  Names keys = name == "lj" ? kLennardJonesKeys : Names{"model", "estimate_uncertainty"};
  keys.insert(keys.end(), {"backend", "command", "type_list"});
  params.AllowOnly(keys);
  if (const Setting* types = params.Find("type_list")) ReadElements(*types);
  if (const Setting* flag = params.Find("estimate_uncertainty"))
    estimates_uncertainty = flag->Flag();

  if (name == "lj") {
    committee.push_back(LennardJonesPotential(params));
  } else {
    Setting paths = Setting::List();
    for (const Setting& model : params["model"].Items()) {
      if (!opens_models) continue;
      committee.push_back(At(model, [&] { return DeepmdPotential(model.Text()); }));
      paths.items.emplace_back(fs::absolute(model.Text()).string());
    }
    params.Set("model", paths);
  }
  recipe = Setting::Map({{"name", name}, {"params", params}});
}

std::vector<const Element*> ReadElements(const Setting& symbols) {
  std::vector<const Element*> elements;
  for (const Setting& symbol : symbols.Items()) {
    elements.push_back(FindElement(symbol.Text()));
    if (elements.back() == nullptr) symbol.Refuse("'{}' is not an element", symbol.text);
  }
  return elements;
}

std::vector<int32_t> TypesOf(const std::vector<const Element*>& atoms,
                             const std::vector<const Element*>& by_type) {
  std::vector<int32_t> types;
  for (const Element* element : atoms) {
    types.push_back(by_type.empty() ? 0 : std::ranges::find(by_type, element) - by_type.begin());
  }
  return types;
}

}  // namespace graphd::workflow
