"""The advice of errors about models, configs and compiling works when it is followed."""

import json
import re
import shutil
import threading
from http.server import ThreadingHTTPServer

import pytest
import yaml
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from advice import MEANT, advice_in, failed, passes, refused, write
from checkpoints import PLAIN, write_checkpoint
from test_config_keys import with_keys
from test_hub import Hub
from test_python_backends import OWN_CODE

PYTHON = {"backend": "transformers", "baseline": "transformers", "reference": "transformers"}
COMPILED = {"backend": "aot_inductor"}
SET_CONFIG = r"set `(config: .+)`"


def test_weights_that_are_not_whole_are_fetched_again_or_made_up(gauge, plain):
    weights = shutil.copytree(plain, gauge.folder / "m") / "model.safetensors"
    whole = weights.read_bytes()
    for damaged, pattern in [
        (whole[:-100], "download it again"),
        (whole[:100], "download it again"),
        (b"version https://git-lfs.github.com/spec/v1\n", "run `git lfs pull`"),
    ]:
        weights.write_bytes(damaged)
        failed(gauge, pattern, model="./m")
    weights.write_bytes(whole)
    passes(gauge, model="./m")
    weights.unlink()
    passes(gauge, *failed(gauge, "`(.+)` needs none", model="./m").split(), model="./m")


def test_a_case_that_is_too_large_is_lowered(gauge, plain):
    model = with_keys(gauge, plain, {"max_position_embeddings": 40})
    settings = {"model": model, "mode": "generate"}
    for flag in re.findall(r"--\w+-tokens", failed(gauge, "positions; lower (.+)", **settings)):
        passes(gauge, **settings | {flag[2:].replace("-", "_"): 8})
    flag = failed(gauge, r"in all; lower (\S+)", model=plain, batch_size=1_000_000)
    passes(gauge, flag, "2", model=plain)


@pytest.mark.slow
def test_a_text_that_is_too_long_is_shortened(gauge, plain):
    model = with_keys(gauge, plain, {"max_position_embeddings": 4})
    words = Tokenizer(models.WordLevel({"w": 0}, "w"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(model)
    # Beside --prompt, --prompt-tokens changes nothing.
    flag = failed(gauge, r"shorten (--\w+)", model=model, prompt="w w w w w", prompt_tokens=2)
    passes(gauge, flag, "w w w w", model=model)


@pytest.mark.parametrize(
    "second", [{"rope_scaling": {"rope_type": "default"}}, {"rope_theta": 5}], ids=str
)
def test_one_of_two_rope_settings_is_kept(gauge, plain, second):
    model = with_keys(gauge, plain, second)
    failed(gauge, "keep one", model=model)
    passes(gauge, model=model, config={"rope_parameters": None})


def test_a_misspelt_size_is_renamed(gauge, plain):
    text = json.dumps(PLAIN).replace("vocab_size", "vocabsize")
    config = shutil.copytree(plain, gauge.folder / "m") / "config.json"
    config.write_text(text)
    slip = failed(gauge, r'"vocab_size" .*; is "(\w+)" meant to be it\?', model="./m")
    config.write_text(text.replace(slip, "vocab_size"))
    passes(gauge, model="./m")


@pytest.mark.slow
def test_a_key_with_no_effect_is_renamed_moved_or_dropped(gauge, plain, tiny):
    settings = {"model": plain, "weights": "random"}
    key = failed(gauge, MEANT, config={"num_hiden_layers": 1}, **settings)
    passes(gauge, config={key: 1}, **settings)
    failed(gauge, "drop it", config={key: 1, "zzz": 1}, **settings)

    settings["model"] = tiny("gemma3")
    holder = failed(gauge, r'put it under "(\w+)"', config={key: 1}, **settings)
    passes(gauge, config={holder: {key: 1}}, **settings)


@pytest.mark.slow
def test_an_attention_that_is_not_implemented_gives_way_to_the_default(gauge, plain):
    model = with_keys(gauge, plain, {"_attn_implementation": "flash_attention_2"})
    setting = yaml.safe_load(failed(gauge, SET_CONFIG, model=model, **PYTHON))
    passes(gauge, model=model, **PYTHON | setting)


@pytest.mark.slow
def test_tensors_that_differ_are_untied(gauge):
    config = {"model_type": "bert", "is_decoder": True, "vocab_size": 96, "hidden_size": 32}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 48}
    file = write_checkpoint(gauge.folder / "m", config) / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(file).items()}
    tensors["cls.predictions.decoder.bias"] = -tensors["cls.predictions.bias"]
    save_file(tensors, file)
    message = failed(gauge, ".*it is tied to.*", model="./m", **PYTHON)

    head = tensors["bert.embeddings.word_embeddings.weight"].clone()
    save_file(tensors | {"cls.predictions.decoder.weight": head}, file)
    passes(gauge, model="./m", **PYTHON | yaml.safe_load(advice_in(message, SET_CONFIG)))
    del tensors[advice_in(message, r'"(\S+)" differs')]
    save_file(tensors, file)
    passes(gauge, model="./m", **PYTHON)
    # The setting alone would leave the head with no weights.
    advice_in(message, "remove it from the checkpoint, or store every tied tensor and set")


@pytest.mark.slow
def test_a_quantised_model_gives_way_to_its_original(gauge, plain):
    model = with_keys(gauge, plain, {"quantization_config": {"quant_method": "awq"}})
    flag = failed(gauge, r"name the unquantised model with (\S+)", model=model, **PYTHON)
    passes(gauge, flag, plain, **PYTHON)


@pytest.mark.slow
def test_a_repositorys_code_is_allowed(gauge, plain):
    gauge.env["HF_MODULES_CACHE"] = str(gauge.folder / "modules")
    roles = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
    model = with_keys(gauge, plain, {"model_type": "own", "auto_map": roles})
    write(gauge, model / "own.py", OWN_CODE.format(mark=str(gauge.folder / "ran"), line="pass"))
    passes(
        gauge, failed(gauge, r"allow it with (\S+)", model=model, **PYTHON), model=model, **PYTHON
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        {"backend": "eager"},
        {"backend": "eager", "baseline": "eager", "reference": "eager"},
        {"backend": "transformers", "reference": "eager"},
    ],
    ids=" ".join,
)
def test_a_model_that_eager_declines_runs_with_the_flags_that_are_advised(gauge, llama3, asked):
    settings = asked | {"model": with_keys(gauge, llama3, {"hidden_act": "gelu"})}
    words = failed(gauge, "eager declines .*; use (.+)", **settings).split()
    advised = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    passes(gauge, **settings | advised)


class PrivateHub(Hub):
    def answer(self):
        if self.headers["Authorization"] == "Bearer sesame":
            return super().answer()
        return 404, {"X-Error-Code": "RepoNotFound"}, b""


@pytest.mark.slow
def test_a_private_model_is_opened_by_a_token(gauge, plain):
    with ThreadingHTTPServer(("127.0.0.1", 0), PrivateHub) as server:
        server.model, server.requests = plain, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        gauge.env = {name: text for name, text in gauge.env.items() if not name.startswith("HF_")}
        gauge.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        gauge.env["HF_HOME"] = str(gauge.folder / "hf")
        gauge.env[failed(gauge, r"if it is private, .* set (\w+)", model="lab/own")] = "sesame"
        passes(gauge, model="lab/own")
        server.shutdown()


@pytest.mark.slow
def test_an_inductor_setting_is_renamed(gauge, plain):
    name = failed(gauge, MEANT, model=plain, inductor_configs={"cpp.simd_len": 256}, **COMPILED)
    passes(gauge, model=plain, inductor_configs={name: 256}, **COMPILED)


@pytest.mark.slow
def test_either_of_two_options_that_clash_is_dropped(gauge, plain):
    options = ["--freezing", "--offload-to-cpu"]
    failed(gauge, "drop one", *options, model=plain, **COMPILED)
    for kept in options:
        passes(gauge, kept, model=plain, **COMPILED)


@pytest.mark.slow
def test_export_is_given_one_case_and_a_format(gauge, plain):
    words = ("export", f"--model={plain}", "--mode=forward", "-dcpu", "--output=out", "--to=aoti")
    refused(gauge, "export takes --to", *words, backend="aot_inductor")
    refused(gauge, "choose it with --model and single values", *words, batch_size="1,2")
    (module,) = gauge.json(*words, batch_size=1)["modules"]
    assert (gauge.folder / "out" / module["file"]).exists()
