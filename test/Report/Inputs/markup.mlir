func.func @"</script><img src=x>"(%x: i32) -> i32 attributes {
    a = "<!--<script>", b = "</SCRIPT ><script>throw 1</script>", c = "<b>&amp; RUN_DATA"} {
  %dead = arith.addi %x, %x : i32
  return %x : i32
}
