"""Generated from harness/protocol/ by tests/unit/python_types_test.cpp. Do not edit."""

from typing import Any, Literal, TypedDict

Device = Literal["cpu", "cuda", "rocm"]
Dtype = Literal["float32", "bfloat16", "float16", "amp"]
Quantize = Literal["none", "int8_weight", "int8_dynamic", "int4_weight", "float8_weight"]
Mode = Literal["forward", "generate", "prefill", "decode", "train"]
Dynamic = Literal["automatic", "batch", "all"]
Optimizer = Literal["adam", "sgd", "none"]
TensorKind = Literal["output", "loss", "gradient", "update", "buffer"]
Target = Literal["aoti", "stablehlo", "xla", "executorch", "tensorrt"]
Role = Literal["forward", "step", "encoder"]


class Hello(TypedDict):
    op: Literal["hello"]
    version: int
    find_gpu: bool


class Gpu(TypedDict):
    kind: Device
    name: str
    address: str
    memory_bytes: float


class HelloReply(TypedDict, total=False):
    default_threads: int
    gpus: list[Gpu]
    records_graphs: bool
    modes: list[str]


class Fork(TypedDict):
    op: Literal["fork"]
    version: int


class ForkReply(TypedDict, total=False):
    process: int | None


class ModelFiles(TypedDict):
    config: Any
    config_place: str
    checkpoint: str | None
    dtype: Dtype
    code: str | None
    suite_keys: list[str]
    model_class: str | None
    autocast: Dtype | None
    function: str | None
    quantize: Quantize | None
    attention: str | None


class TryKeys(TypedDict):
    op: Literal["try_keys"]
    model: ModelFiles
    keys: list[str]


class TryKeysReply(TypedDict):
    effective_key: str | None


class Inspect(TypedDict):
    op: Literal["inspect"]
    model: ModelFiles


class InputShape(TypedDict):
    name: str
    shape: list[int]


class Dimensions(TypedDict, total=False):
    vocabulary: int
    classes: int | None
    pooled: bool
    max_positions: int | None
    start_token: int | None
    end_token: int | None
    inputs: list[InputShape]
    encodes_prompt: bool
    cannot_generate: str | None
    is_recurrent: bool


class InspectReply(TypedDict):
    dimensions: Dimensions
    mappable: bool
    untied: bool
    lacks_head: bool


class Describe(TypedDict):
    op: Literal["describe"]
    model: ModelFiles
    device: Device


class CacheShape(TypedDict):
    heads: int
    key_size: int
    value_size: int


class AttentionLayer(TypedDict):
    query_heads: int
    cache: CacheShape
    window: int | None
    encoded: int | None
    shares_cache: bool


class RecurrentShape(TypedDict):
    entries: int
    float32_entries: int
    scan_entries: float
    scan_chunk: int


class QuantizedWeights(TypedDict):
    layers: int
    parameters: int
    bytes: int


class ModelShape(TypedDict):
    parameters: int
    dense: int
    head: int
    expert: int
    experts: int
    experts_per_token: int
    attention: list[AttentionLayer]
    encoder_flops: float
    vocabulary: int
    hidden_size: int
    mlp_size: int
    fused_attention: bool
    recurrent: RecurrentShape
    quantized: QuantizedWeights


class WriteWeights(TypedDict):
    op: Literal["write_weights"]
    model: ModelFiles
    seed: int
    output: str


class Numerics(TypedDict):
    tf32: bool
    deterministic: bool


class TensorShape(TypedDict):
    name: str
    shape: list[int]
    dtype: str


class Constant(TypedDict):
    name: str
    shape: list[int]
    weight: str | None
    dtype: str
    values: list[float]


class RegionCall(TypedDict):
    region: str
    inputs: list[int]


class Package(TypedDict, total=False):
    path: str
    weights: list[TensorShape]
    cache: list[CacheShape]
    state: list[TensorShape]
    constants: list[Constant]
    arena_bytes: list[float]
    code_digest: str | None
    patches: list[str]
    kernel_code: dict[str, str]
    calls: list[RegionCall]


class DynamoOptions(TypedDict):
    mode: str
    dynamic: Dynamic
    fullgraph: bool
    compiled_autograd: bool
    regional: bool


class Training(TypedDict):
    optimizer: Optimizer
    activation_checkpointing: bool


class Load(TypedDict):
    op: Literal["load"]
    backend: str
    model: ModelFiles
    dimensions: Dimensions
    device: Device
    threads: int
    numerics: Numerics
    mode: Mode
    input_ids: list[list[int]]
    features: str | None
    new_tokens: int
    phases: list[str]
    packages: list[Package]
    compiler: str | None
    cache_tag: str
    inductor_configs: Any
    cudagraphs: bool
    dynamo: DynamoOptions
    training: Training
    code_folder: str | None


class LoadReply(TypedDict, total=False):
    load_s: float | None
    device_bytes: float | None
    patches: list[str]
    kernels: list[str]


class TakeSample(TypedDict):
    op: Literal["sample"]
    iterations: int
    core: int | None
    steps_per_turn: int | None


class GraphBreak(TypedDict, total=False):
    reason: str
    file: str | None
    line: int | None


class Tracing(TypedDict, total=False):
    counts: dict[str, int]
    break_reasons: list[GraphBreak]
    compile_s: float
    stage_s: dict[str, float]
    peak_device_bytes: float | None
    cache_hit: bool
    symbolic: bool


class RunCounters(TypedDict, total=False):
    token_digests: list[str]
    tokens: dict[str, list[int]]
    checksums: list[float | None]
    compiled_calls: int
    replayed_calls: int
    compilations: int
    numerics: Numerics | None
    tracing: Tracing | None


class TakeSampleReply(TypedDict, total=False):
    latency_ms: float
    ttft_ms: float | None
    forward_ms: float | None
    backward_ms: float | None
    optimizer_ms: float | None
    wall_ms: float | None
    core: int | None
    evidence: RunCounters
    step_ms: list[float]
    paused: bool


class Capture(TypedDict):
    op: Literal["capture"]
    output: str
    experts: str | None


class MeasureMemory(TypedDict):
    op: Literal["memory"]
    iterations: int
    stages: bool


class Footprint(TypedDict, total=False):
    anonymous_bytes: float | None
    file_bytes: float | None
    device_bytes: float | None


class MeasureMemoryReply(TypedDict, total=False):
    peak_host_bytes: float | None
    peak_device_bytes: float | None
    peak_reserved_bytes: float | None
    peak_card_bytes: float | None
    after_prefill: Footprint | None
    after_decode: Footprint | None


class Profile(TypedDict):
    op: Literal["profile"]
    output: str
    max_new_tokens: int
    iterations: int
    core: int | None
    with_shapes: bool
    with_code: bool


class ProfileReply(TypedDict, total=False):
    kernel_code: dict[str, str]


class Score(TypedDict):
    op: Literal["score"]
    model: ModelFiles
    device: Device
    threads: int
    numerics: Numerics
    features: str | None
    capture: str
    tokens: list[int]
    experts: str | None
    anchor_bits: int
    piece_positions: int
    output: str


class CountedWork(TypedDict):
    flops: float
    weight_bytes: float


class ScoreReply(TypedDict, total=False):
    numerics: Numerics
    work: CountedWork | None
    paused: bool


class ScoreTensors(TypedDict):
    op: Literal["score_tensors"]
    load: Load
    capture: str
    experts: str | None


class Deviation(TypedDict):
    error: float
    along: float


class TensorScore(TypedDict, total=False):
    kind: TensorKind
    name: str
    elements: int
    size: float | None
    missing: bool
    own: Deviation | None
    reference: Deviation | None
    anchor: Deviation | None


class ScoreTensorsReply(TypedDict):
    numerics: Numerics
    work: CountedWork
    tensors: list[TensorScore]


class Fetch(TypedDict):
    op: Literal["fetch"]
    model: str
    revision: str | None
    weights: bool
    code: bool
    offline: bool


class FetchReply(TypedDict):
    folder: str
    revision: str


class Tokenizer(TypedDict):
    model: str
    revision: str | None
    trusted: bool


class FetchTokenizer(TypedDict):
    op: Literal["fetch_tokenizer"]
    tokenizer: Tokenizer


class Encode(TypedDict):
    op: Literal["encode"]
    tokenizer: Tokenizer
    text: str


class EncodeReply(TypedDict):
    tokens: list[int]


class Decode(TypedDict):
    op: Literal["decode"]
    tokenizer: Tokenizer
    tokens: list[int]


class DecodeReply(TypedDict):
    text: str


class Graph(TypedDict):
    role: Role
    batch_size: int
    tokens: int | None
    capacity: int | None
    max_tokens: int | None
    continues: bool


class Compile(TypedDict):
    op: Literal["compile"]
    target: Target
    model: ModelFiles
    device: Device
    threads: int
    numerics: Numerics
    graph: Graph
    inductor_configs: Any
    offload_to_cpu: bool
    regional: bool
    returns_experts: bool
    marks_kernels: bool
    output: str
    code_folder: str | None


class CompileReply(TypedDict, total=False):
    weights: list[TensorShape]
    cache: list[CacheShape]
    state: list[TensorShape]
    constants: list[Constant]
    arena_bytes: list[float]
    code_digest: str | None
    patches: list[str]
    kernel_code: dict[str, str]
    calls: list[RegionCall]
    arguments: Any
    results: Any
    compile_s: float
    peak_device_bytes: float | None


class PlannedWork(TypedDict):
    model: ModelFiles
    uses_kv_cache: bool
    batch_size: int
    prompt_tokens: int
    decode_steps: int


class CountWork(TypedDict):
    op: Literal["count"]
    work: PlannedWork


class CountWorkReply(TypedDict):
    parameters: int
    prefill_flops: float
    decode_flops: float | None
    all_to_all_cost: bool


class Link(TypedDict):
    devices: int
    bytes_per_s: float
    latency_us: float


class Split(TypedDict):
    op: Literal["split"]
    work: PlannedWork
    degree: int
    links: list[Link]


class SplitReply(TypedDict, total=False):
    obstacle: str | None
    parameters_elsewhere: int
    dense_share: float
    expert_share: float
    head_share: float
    splits_attention: bool
    splits_mlp: bool
    prefill_ms: float | None
    decode_ms: float | None


class Locate(TypedDict):
    op: Literal["locate"]
    packages: list[str]


class LocateReply(TypedDict):
    executable: str
    folders: dict[str, str]
    versions: dict[str, str]
    gpu_kind: Device | None
    toolkit: str | None
    library_folders: list[str]
    modules: dict[str, list[str]]
    loose_modules: list[str]
    start_up_lines: list[str]


class FindModified(TypedDict):
    op: Literal["modified"]
    package: str
    memos: str


class FindModifiedReply(TypedDict):
    files: list[str]


class SampleModules(TypedDict):
    op: Literal["sample_modules"]
    load: Load
    output: str


class Diagnose(TypedDict):
    op: Literal["diagnose"]
    load: Load
    module_samples: str
    dynamic: bool
    folder: str


class DiagnoseReply(TypedDict, total=False):
    module: str | None
    stage: str | None
    subsystem: str | None
    vanishes: bool
    script: str | None
    message: str


class DiffTexts(TypedDict):
    op: Literal["diff"]
    base: str
    head: str


class DiffTextsReply(TypedDict):
    diff: str | None


class WriteQuantized(TypedDict):
    op: Literal["write_quantized"]
    model: ModelFiles
    scheme: Quantize
    device: Device
    threads: int
    numerics: Numerics
    output: str


class ScoreQuality(TypedDict):
    op: Literal["score_quality"]
    load: Load
    original: str


class ScoreQualityReply(TypedDict):
    weights: QuantizedWeights
    all_parameters: int
    kl_divergence: list[float]
    agrees: list[bool]


Request = (
    Hello
    | Fork
    | TryKeys
    | Inspect
    | Describe
    | WriteWeights
    | Load
    | TakeSample
    | Capture
    | MeasureMemory
    | Profile
    | Score
    | ScoreTensors
    | Fetch
    | FetchTokenizer
    | Encode
    | Decode
    | Compile
    | CountWork
    | Split
    | Locate
    | FindModified
    | SampleModules
    | Diagnose
    | DiffTexts
    | WriteQuantized
    | ScoreQuality
)
