func.func @f32(%a: memref<?x?x?xf32>) { return }
func.func @scalar(%a: memref<f64>) { return }
func.func @f16(%a: memref<?xf16>) { return }
func.func @bf16(%a: memref<?xbf16>) { return }
func.func @f8(%a: memref<?xf8E4M3FN>) { return }
func.func @i1(%a: memref<?xi1>) { return }
func.func @i4(%a: memref<?xi4>) { return }
func.func @i8(%a: memref<?xi8>) { return }
func.func @ui16(%a: memref<?xui16>) { return }
func.func @index(%a: memref<?xindex>) { return }
func.func @pair(%a: memref<2x3xf32>, %b: memref<4xi32>) { return }
func.func @laid_out(%a: memref<6xf32> {cg.layout = memref<2x3xf32, strided<[1, 2]>>},
                    %b: memref<3xf32> {cg.layout = memref<2x3xf32, strided<[0, 1]>>}) { return }
func.func @e5m2(%a: memref<?xf8E5M2>) { return }
func.func @e8m0(%a: memref<?xf8E8M0FNU>) { return }
