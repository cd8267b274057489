// Walks msgpack without building values and without recursion.
#include <climits>
#include <cstring>
#include <utility>

#include "binding.h"
#include "exports.h"

namespace saltbox {
namespace {

// A scalar, or the head of a container.
struct Token {
  enum class Kind { Text, List, Map, Other } kind = Kind::Other;
  // The values that follow as this one's contents: for a map, its keys as well.
  uint64_t items = 0;
  Bytes payload{};

  bool isContainer() const { return kind == Kind::List || kind == Kind::Map; }
};

// After a problem it yields empty tokens, so callers need check only where they loop.
class Scanner {
 public:
  explicit Scanner(Bytes bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  const char* problem() const { return problem_; }

  // A large return has millions of tokens, and a call for each would cost more than reading it.
  [[gnu::always_inline]] Token next() {
    using Kind = Token::Kind;
    if (offset_ == bytes_.size) return fail(kTruncated);
    const unsigned tag = bytes_.data[offset_++];
    if ((tag & 0xe0) == 0xa0) return scalar(tag & 0x1f, Kind::Text);
    if (tag < 0x80 || tag >= 0xe0) return {};
    if (tag < 0x90) return {Kind::Map, 2 * (tag & 0x0f)};
    if (tag < 0xa0) return {Kind::List, tag & 0x0f};
    if (tag == 0xd9) return scalar(number(1), Kind::Text);
    if (tag == 0xc1) return fail("it holds the unused tag c1");
    if (tag <= 0xc3) return {};                                      // nil, false, true
    if (tag <= 0xc6) return scalar(number(1 << (tag - 0xc4)));       // bin
    if (tag <= 0xc9) return scalar(number(1 << (tag - 0xc7)) + 1);   // ext
    if (tag <= 0xcb) return scalar(4 << (tag - 0xca));               // float
    if (tag <= 0xd3) return scalar(1 << (tag & 3));                  // uint, int
    if (tag <= 0xd8) return scalar((1 << (tag - 0xd4)) + 1);         // fixext
    if (tag <= 0xdb) return scalar(number(1 << (tag - 0xd9)), Kind::Text);
    if (tag <= 0xdd) return {Kind::List, number(2 << (tag - 0xdc))};
    return {Kind::Map, 2 * number(2 << (tag - 0xde))};
  }

  [[gnu::always_inline]] void skipValues(uint64_t count) {
    while (count > 0 && !problem_) {
      count += next().items - 1;
      // Each value takes a byte at least. Checking that also keeps the count from overflowing.
      if (count > bytes_.size - offset_) fail(kTruncated);
    }
  }

 private:
  static constexpr const char* kTruncated = "it ends in the middle of a value";

  // Nothing is left to read afterwards, and the first problem is the one that is kept.
  Token fail(const char* problem) {
    if (!problem_) problem_ = problem;
    offset_ = bytes_.size;
    return {};
  }

  Bytes take(uint64_t size) {
    if (size > bytes_.size - offset_) return fail(kTruncated).payload;
    const Bytes taken{bytes_.data + offset_, size};
    offset_ += size;
    return taken;
  }

  uint64_t number(size_t width) {
    const Bytes digits = take(width);
    uint64_t value = 0;
    for (size_t index = 0; index < digits.size; index++) value = value << 8 | digits.data[index];
    return value;
  }

  Token scalar(uint64_t size, Token::Kind kind = Token::Kind::Other) { return {kind, 0, take(size)}; }

  Bytes bytes_;
  size_t offset_ = 0;
  const char* problem_ = nullptr;
};

// Empty if there is none. An empty container counts as a level, as it does in the codec.
std::string findProblem(Bytes bytes, size_t depthMax, int64_t valuesMax) {
  Scanner scanner(bytes);
  // How many values are still to come: in the innermost open container, and at each level outside it.
  uint64_t awaited = 1;
  std::vector<uint64_t> outer;
  for (int64_t values = 1; awaited > 0; values++) {
    if (values > valuesMax) return "it holds more than " + std::to_string(valuesMax) + " values";
    const Token token = scanner.next();
    if (scanner.problem()) return scanner.problem();
    awaited--;
    if (token.isContainer()) {
      if (outer.size() >= depthMax) return "it nests deeper than " + std::to_string(depthMax) + " levels";
      outer.push_back(std::exchange(awaited, token.items));
    }
    for (; awaited == 0 && !outer.empty(); outer.pop_back()) awaited = outer.back();
  }
  return scanner.offset() == bytes.size ? "" : "bytes follow the value";
}

Napi::Value checkMsgpack(const Call& call) {
  const auto depthMax = static_cast<size_t>(toInteger(call[1], "depthMax", 0, INT_MAX));
  const int64_t valuesMax = call[2].IsUndefined() ? INT64_MAX : toInteger(call[2], "valuesMax", 1, INT_MAX);
  const std::string problem = findProblem(toBytes(call[0], "bytes"), depthMax, valuesMax);
  return problem.empty() ? call.Env().Undefined() : Napi::String::New(call.Env(), problem);
}

bool isText(const Token& token, const std::string& text) {
  return token.kind == Token::Kind::Text && token.payload.size == text.size() &&
         (text.empty() || memcmp(token.payload.data, text.data(), text.size()) == 0);
}

// Of repeated keys the last counts, as in the codec. Otherwise a sender could show us one value and a consumer another.
Napi::Value findMsgpackField(const Call& call) {
  const std::string wanted = toText(call[1], "key");
  Scanner scanner(toBytes(call[0], "bytes"));
  const Token map = scanner.next();
  if (map.kind != Token::Kind::Map) return call.Env().Undefined();

  std::vector<size_t> range;
  for (uint64_t left = map.items; left > 0 && !scanner.problem(); left -= 2) {
    const Token key = scanner.next();
    scanner.skipValues(key.items);
    const size_t start = scanner.offset();
    scanner.skipValues(1);
    if (isText(key, wanted)) range = {start, scanner.offset()};
  }
  return range.empty() || scanner.problem() ? call.Env().Undefined() : numberList(call.Env(), range);
}

}  // namespace

void exportMsgpack(Napi::Object addon) {
  define(addon, "checkMsgpack", checkMsgpack);
  define(addon, "findMsgpackField", findMsgpackField);
}

}  // namespace saltbox
