#include <vtx/core/error.hpp>

#include "../commands.hpp"

namespace vtx::commands {

void serve(Arguments /*arguments*/) { throw Error("vtx serve is not written yet"); }

}  // namespace vtx::commands
