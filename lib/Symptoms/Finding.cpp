#include "Finding.h"

#include "Trace/StackTrace.h"

using namespace cg;

bool Finding::isSameFailure(const Finding &other) const {
  return symptom == other.symptom && pass == other.pass &&
         signature == other.signature && frames == other.frames;
}

Finding Finding::getPortable() const {
  Finding portable = *this;
  portable.frames = getNamedFrames(frames);
  return portable;
}

std::string Finding::describe() const {
  return symptom +
         (isInInput      ? " in the input"
          : pass.empty() ? ""
                         : " in " + pass) +
         ": " + detail;
}
