#pragma once

#include <boost/describe/enum.hpp>

namespace vtx {

/// Which towers keep their pretrained weights.
enum class Freeze { none, visual, both };
BOOST_DESCRIBE_ENUM(Freeze, none, visual, both)  // by name in JSON and --set

}  // namespace vtx
