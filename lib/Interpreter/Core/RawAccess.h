// Unchecked access to the scalars of a buffer from a position on. Taints are
// left alone, and shadows are neither read nor written.

#ifndef CG_INTERPRETER_CORE_RAWACCESS_H
#define CG_INTERPRETER_CORE_RAWACCESS_H

#include "Buffer.h"

#include <cstring>

namespace cg::interp {

template <typename Word>
void readWords(const uint8_t *data, int64_t position,
               llvm::MutableArrayRef<Slot> scalars) {
  for (Slot &scalar : scalars) {
    Word word;
    std::memcpy(&word, data + position++ * sizeof(Word), sizeof(Word));
    scalar.bits = word;
    scalar.tag = 0;
  }
}

template <typename Word>
void writeWords(uint8_t *data, int64_t position, llvm::ArrayRef<Slot> scalars) {
  for (const Slot &scalar : scalars) {
    auto word = static_cast<Word>(scalar.bits);
    std::memcpy(data + position++ * sizeof(Word), &word, sizeof(Word));
  }
}

inline void readScalars(const View &view, int64_t position,
                        llvm::MutableArrayRef<Slot> scalars) {
  const uint8_t *data = view.buffer->data.get();
  switch (view.element.log2Bits) {
  case 3:
    return readWords<uint8_t>(data, position, scalars);
  case 4:
    return readWords<uint16_t>(data, position, scalars);
  case 5:
    return readWords<uint32_t>(data, position, scalars);
  case 6:
    return readWords<uint64_t>(data, position, scalars);
  default:
    unsigned width = 1U << view.element.log2Bits;
    for (Slot &scalar : scalars) {
      int64_t bit = position++ * width;
      scalar.bits = data[bit / 8] >> bit % 8 & ((1U << width) - 1);
      scalar.tag = 0;
    }
  }
}

inline void writeScalars(const View &view, int64_t position,
                         llvm::ArrayRef<Slot> scalars) {
  uint8_t *data = view.buffer->data.get();
  switch (view.element.log2Bits) {
  case 3:
    return writeWords<uint8_t>(data, position, scalars);
  case 4:
    return writeWords<uint16_t>(data, position, scalars);
  case 5:
    return writeWords<uint32_t>(data, position, scalars);
  case 6:
    return writeWords<uint64_t>(data, position, scalars);
  default:
    // Another workgroup may be writing the rest of the byte.
    unsigned width = 1U << view.element.log2Bits;
    for (const Slot &scalar : scalars) {
      int64_t bit = position++ * width;
      std::atomic_ref byte(data[bit / 8]);
      byte &= ~(((1U << width) - 1) << bit % 8);
      byte |= scalar.bits << bit % 8;
    }
  }
}

} // namespace cg::interp

#endif // CG_INTERPRETER_CORE_RAWACCESS_H
