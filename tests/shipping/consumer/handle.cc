#include <graphd/graphd.h>

#include <iostream>

int main() {
  auto session = graphd::Session::Local();
  const graphd::Handle h = session.Keep(session.Constant(10) * session.Constant(5));
  const auto x = session.Placeholder<int32_t>();
  // The session lasts until the input ends, so that other programs can use the handle.
  std::cout << session.Run(x * 10, {{x, h}}).scalar<int32_t>() << ' ' << session.id() << ' '
            << h.name() << std::endl;
  std::cin.ignore(1);
}
