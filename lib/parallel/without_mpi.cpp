#include "parallel/transport.hpp"

namespace sim::parallel {

Transport* open_transport() { return nullptr; }

}  // namespace sim::parallel
