#include <vtx/core/error.hpp>

#include "../commands.hpp"

namespace vtx::commands {

void export_model(Arguments /*arguments*/) { throw Error("vtx export is not written yet"); }

}  // namespace vtx::commands
