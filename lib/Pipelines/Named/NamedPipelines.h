// Our codegen pipelines, whose texts are in lib/Pipelines/Named.

#ifndef CG_PIPELINES_NAMED_NAMEDPIPELINES_H
#define CG_PIPELINES_NAMED_NAMEDPIPELINES_H

namespace cg {

/// Registers the codegen passes, and the pipelines and stages made of them.
void registerCodegen();

} // namespace cg

#endif // CG_PIPELINES_NAMED_NAMEDPIPELINES_H
