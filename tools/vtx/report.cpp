#include <vtx/core/error.hpp>

#include "commands.hpp"

namespace vtx::commands {

void report(Arguments /*arguments*/) { throw Error("vtx report is not written yet"); }

}  // namespace vtx::commands
