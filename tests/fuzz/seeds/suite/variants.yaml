defaults:
  mode: forward
  backend: [eager, aot_inductor, inductor]
  shapes: [static, dynamic]
  baseline: eager
  tolerance: 0.01
  timeout: 100
  variants:
    frozen: {freezing: true, backend: aot_inductor}
    traced: {compiler: eager}
    tuned: {max_autotune: yes, inductor_configs: {cpp.simdlen: 256}}
models: [m]
