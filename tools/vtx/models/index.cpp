#include <vtx/core/error.hpp>

#include "../commands.hpp"

namespace vtx::commands {

void index(Arguments /*arguments*/) { throw Error("vtx index is not written yet"); }

}  // namespace vtx::commands
