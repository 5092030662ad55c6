// A program for mlir-runner that needs no GPU, so that mlir-runner can say what it prints.
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI64(memref<*xi64>)
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
func.func private @printMemrefF16(memref<*xf16>) attributes {llvm.emit_c_interface}
func.func private @printMemref1dF64(memref<?xf64>) attributes {llvm.emit_c_interface}
func.func private @printMemrefShapeF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printU64(i64)
func.func private @printComma()
func.func private @printF32(f32)
func.func private @printNewline()

memref.global "private" @counts : memref<3xi64> = dense<[-1, 5000000000, 7]>
memref.global "private" @letters : memref<2xi8> = dense<[111, 107]>
memref.global "private" @halves : memref<1x2xf16> = dense<[[0.1, -65504.0]]>
memref.global "private" @doubles : memref<2xf64> = dense<[1.0e300, -0.0]>

func.func @show(%any: memref<*xf32>) {
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}

func.func @doubled(%v: vector<2x2xf32>) {
  %sum = arith.addf %v, %v : vector<2x2xf32>
  vector.print %sum : vector<2x2xf32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %step = arith.constant 0.75 : f32

  %cube = memref.alloca() : memref<2x2x3xf32>
  %anyCube = memref.cast %cube : memref<2x2x3xf32> to memref<*xf32>
  linalg.fill ins(%step : f32) outs(%cube : memref<2x2x3xf32>)
  // A loop of the host that computes, prints a number, and prints a buffer.
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> f32 {
    %old = memref.load %cube[%c1, %c0, %i] : memref<2x2x3xf32>
    %new = arith.addf %old, %sum : f32
    memref.store %new, %cube[%c1, %c0, %i] : memref<2x2x3xf32>
    vector.print %new : f32
    func.call @show(%anyCube) : (memref<*xf32>) -> ()
    scf.yield %new : f32
  }
  %column = memref.subview %cube[0, 0, 2] [2, 2, 1] [1, 1, 1]
      : memref<2x2x3xf32> to memref<2x2xf32, strided<[6, 3], offset: 2>>
  %anyColumn = memref.cast %column : memref<2x2xf32, strided<[6, 3], offset: 2>> to memref<*xf32>
  call @show(%anyColumn) : (memref<*xf32>) -> ()
  call @printMemrefShapeF32(%anyColumn) : (memref<*xf32>) -> ()
  %cell = memref.alloc() : memref<f32>
  memref.store %last, %cell[] : memref<f32>
  %anyCell = memref.cast %cell : memref<f32> to memref<*xf32>
  call @show(%anyCell) : (memref<*xf32>) -> ()
  %square = vector.transfer_read %cube[%c1, %c0, %c1], %zero : memref<2x2x3xf32>, vector<2x2xf32>
  call @doubled(%square) : (vector<2x2xf32>) -> ()

  %counts = memref.get_global @counts : memref<3xi64>
  %anyCounts = memref.cast %counts : memref<3xi64> to memref<*xi64>
  call @printMemrefI64(%anyCounts) : (memref<*xi64>) -> ()
  %letters = memref.get_global @letters : memref<2xi8>
  %anyLetters = memref.cast %letters : memref<2xi8> to memref<*xi8>
  call @printMemrefI8(%anyLetters) : (memref<*xi8>) -> ()
  %halves = memref.get_global @halves : memref<1x2xf16>
  %anyHalves = memref.cast %halves : memref<1x2xf16> to memref<*xf16>
  call @printMemrefF16(%anyHalves) : (memref<*xf16>) -> ()
  %doubles = memref.get_global @doubles : memref<2xf64>
  %someDoubles = memref.cast %doubles : memref<2xf64> to memref<?xf64>
  call @printMemref1dF64(%someDoubles) : (memref<?xf64>) -> ()

  // A loop whose end only the data knows.
  %end = scf.while (%i = %c0) : (index) -> index {
    %count = memref.load %counts[%i] : memref<3xi64>
    %seven = arith.constant 7 : i64
    %goesOn = arith.cmpi ne, %count, %seven : i64
    vector.print %count : i64
    %low = arith.trunci %count : i64 to i8
    vector.print %low : i8 punctuation <comma>
    vector.print %goesOn : i1
    scf.condition(%goesOn) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  vector.print %end : index
  vector.print str "100% of\n"
  %half = memref.load %halves[%c0, %c0] : memref<1x2xf16>
  vector.print %half : f16
  %double = memref.load %doubles[%c0] : memref<2xf64>
  vector.print %double : f64
  %minus = memref.load %counts[%c0] : memref<3xi64>
  call @printU64(%minus) : (i64) -> ()
  call @printComma() : () -> ()
  call @printF32(%last) : (f32) -> ()
  call @printNewline() : () -> ()
  %factors = arith.constant dense<[3, 4, 5]> : vector<3xi32>
  %product = vector.reduction <mul>, %factors : vector<3xi32> into i32
  vector.print %product : i32
  return
}
