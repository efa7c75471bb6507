#include <vtx/kernels/training_weights.hpp>
