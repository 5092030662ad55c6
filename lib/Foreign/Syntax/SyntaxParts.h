// Pieces of syntax that several foreign ops share.

#ifndef CG_FOREIGN_SYNTAX_SYNTAXPARTS_H
#define CG_FOREIGN_SYNTAX_SYNTAXPARTS_H

#include "ForeignOps.h"

namespace cg {

using Operand = mlir::OpAsmParser::UnresolvedOperand;
using Operands = llvm::SmallVector<Operand>;
using Names = llvm::ArrayRef<llvm::StringRef>;

/// `public @name`, with any visibility or none.
mlir::ParseResult parseSymbol(mlir::OpAsmParser &parser,
                              mlir::OperationState &state);
void printSymbol(mlir::OpAsmPrinter &printer, mlir::Operation *op);
bool hasSymbolName(mlir::Operation *op);

/// An integer, a word or an attribute, kept under `name`.
mlir::ParseResult parseNamedValue(mlir::OpAsmParser &parser,
                                  mlir::OperationState &state,
                                  llvm::StringRef name);

/// Any of `names`, in any order, as `name(value)` or as `name = value`.
mlir::ParseResult parseClauses(mlir::OpAsmParser &parser,
                               mlir::OperationState &state, Names names);
/// Prints `name(value)`, or with `assign`, `name = value`.
void printClauses(mlir::OpAsmPrinter &printer, mlir::Operation *op, Names names,
                  bool assign = false);

/// The attributes that neither a symbol's name nor `printed` accounts for.
void printOtherAttrs(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                     Names printed = {}, bool withKeyword = false);

/// A type, and the sizes that may follow it as `{%a, %b}`.
mlir::ParseResult parseSizedType(mlir::OpAsmParser &parser, mlir::Type &type,
                                 Operands &sizes);
void printSizedType(mlir::OpAsmPrinter &printer, mlir::Type type,
                    mlir::ValueRange sizes);

mlir::ParseResult resolveIndices(mlir::OpAsmParser &parser,
                                 llvm::ArrayRef<Operand> operands,
                                 mlir::OperationState &state);
bool areIndices(mlir::TypeRange types);

/// Whether `op` has these many operands and results, and no region. A negative
/// count stands for any.
bool hasArity(mlir::Operation *op, int operands, int results);

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_SYNTAXPARTS_H
