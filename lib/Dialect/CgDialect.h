// The cg dialect: its attributes and ops.

#ifndef CG_DIALECT_CGDIALECT_H
#define CG_DIALECT_CGDIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "Dialect/CgDialect.h.inc"
#include "Dialect/CgEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/CgAttrs.h.inc"

#define GET_OP_CLASSES
#include "Dialect/CgOps.h.inc"

#endif // CG_DIALECT_CGDIALECT_H
