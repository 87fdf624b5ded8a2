#pragma once

#include "client/workflow/dynamics/driver.h"

namespace graphd::workflow {

// As ASE counts them: one for each coordinate that is not frozen.
double DegreesOfFreedom(const Structure& structure);

// Whether the structure moves already, and the driver goes on from that.
bool KeepsMomenta(const Structure& structure, const Driver& driver);

// The structure's own momenta if they are kept, and otherwise random ones at exactly the driver's
// temperature. Frozen coordinates have none.
std::vector<Vector3> InitialMomenta(const Structure& structure, const Driver& driver);

// The seed, or else a random one.
int64_t SeedOrRandom(std::optional<int64_t> seed);

}  // namespace graphd::workflow
