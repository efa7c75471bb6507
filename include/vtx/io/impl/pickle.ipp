#include <ranges>
#include <unordered_map>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/io/pickle.hpp>

namespace vtx {

VTX_INLINE std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Error("it ends early");
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

VTX_INLINE std::uint64_t take_little_endian(std::string_view& bytes, std::size_t count) {
  std::uint64_t number = 0;
  for (const unsigned char byte : take_bytes(bytes, count) | std::views::reverse)
    number = number << 8U | byte;
  return number;
}

VTX_INLINE Pickle::Pickle(std::string_view& bytes) {
  std::vector<std::size_t> stack, marks;
  std::unordered_map<std::uint64_t, std::size_t> memo;
  const auto number = [&](std::size_t size) { return take_little_endian(bytes, size); };
  const auto push = [&](Node node) {
    stack.push_back(nodes_.size());
    nodes_.push_back(std::move(node));
  };
  const auto pop = [&](std::size_t count) {
    if (count > stack.size()) throw Error("its stack runs out");
    std::vector<std::size_t> popped(stack.end() - static_cast<std::ptrdiff_t>(count), stack.end());
    stack.resize(stack.size() - count);
    return popped;
  };
  const auto pop_to_mark = [&] {
    if (marks.empty()) throw Error("a mark is missing");
    const std::size_t mark = marks.back();
    marks.pop_back();
    return pop(stack.size() - mark);
  };
  const auto top = [&] { return stack.emplace_back(pop(1)[0]); };
  const auto extend = [&](std::vector<std::size_t> Node::* list, const std::vector<std::size_t>& added) {
    auto& target = nodes_[top()].*list;
    target.insert(target.end(), added.begin(), added.end());
  };
  const auto push_integer = [&](std::uint64_t value) {
    push({Kind::integer, static_cast<std::int64_t>(value)});
  };

  while (nodes_.size() + stack.size() + marks.size() + memo.size() < max_nodes) {
    // The names are those of Python's pickletools.
    switch (const std::uint64_t opcode = number(1)) {
      case '.':
        root_ = top();
        return;  // STOP
      case 0x80:
        number(1);
        break;  // PROTO
      case '(':
        marks.push_back(stack.size());
        break;  // MARK
      case 'N':
      case 0x88:
      case 0x89:
      case '}':
        push({});
        break;  // NONE, NEWTRUE, NEWFALSE, EMPTY_DICT
      case 'G':
        push({.text = take_bytes(bytes, 8)});
        break;  // BINFLOAT
      case 'K':
        push_integer(number(1));
        break;  // BININT1
      case 'M':
        push_integer(number(2));
        break;  // BININT2
      case 'J':
        push_integer(static_cast<std::int32_t>(number(4)));
        break;  // BININT
      case 0x8a:
        push_integer(number(number(1)));
        break;  // LONG1, which is never negative here
      case 'X':
        push({.kind = Kind::text, .text = take_bytes(bytes, number(4))});
        break;   // BINUNICODE
      case 'c':  // GLOBAL
        push({.kind = Kind::global, .text = take_bytes(bytes, bytes.find('\n', bytes.find('\n') + 1))});
        take_bytes(bytes, 1);
        break;
      case ')':
      case ']':
        push({Kind::sequence});
        break;  // EMPTY_TUPLE, EMPTY_LIST
      case 0x85:
      case 0x86:
      case 0x87:
        push({.kind = Kind::sequence, .items = pop(opcode - 0x84)});
        break;  // TUPLE1 to 3
      case 't':
        push({.kind = Kind::sequence, .items = pop_to_mark()});
        break;  // TUPLE
      case 'R':
        push({.kind = Kind::call, .items = pop(2)});
        break;  // REDUCE
      case 'Q':
        push({.kind = Kind::persistent_id, .items = pop(1)});
        break;  // BINPERSID
      case 'a':
        extend(&Node::items, pop(1));
        break;  // APPEND
      case 'e':
        extend(&Node::items, pop_to_mark());
        break;  // APPENDS
      case 's':
        extend(&Node::entries, pop(2));
        break;  // SETITEM
      case 'u':
        extend(&Node::entries, pop_to_mark());
        break;  // SETITEMS
      case 'b':
        pop(1);
        break;  // BUILD sets attributes, which hold no tensors
      case 'q':
      case 'r':
        memo[number(opcode == 'q' ? 1 : 4)] = top();
        break;  // BINPUT, LONG_BINPUT
      case 'h':
      case 'j': {  // BINGET, LONG_BINGET
        const auto found = memo.find(number(opcode == 'h' ? 1 : 4));
        if (found == memo.end()) throw Error("it refers to an object that it does not hold");
        stack.push_back(found->second);
        break;
      }
      default:
        throw Error("it has the unsupported pickle instruction {:#x}", opcode);
    }
  }
  throw Error("it is over the limit of {} objects", max_nodes);
}

VTX_INLINE const Pickle::Node& Pickle::item(const Node& parent, std::size_t position, Kind kind) const {
  if (position >= parent.items.size() || nodes_[parent.items[position]].kind != kind) {
    throw Error("an object in it has an unexpected form");
  }
  return nodes_[parent.items[position]];
}

}  // namespace vtx
