#include <vtx/core/error.hpp>

#include "../commands.hpp"

namespace vtx::commands {

void search(Arguments /*arguments*/) { throw Error("vtx search is not written yet"); }

}  // namespace vtx::commands
