"""Models that are no causal decoders, with transformers as the oracle."""

import pytest
import torch
import transformers
from safetensors.torch import load_file

from program import slow, statuses, value

BERT = {"vocab_size": 301, "hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
BERT |= {"intermediate_size": 64, "initializer_range": 0.1}
T5 = {"vocab_size": 301, "d_model": 48, "num_layers": 2, "num_heads": 2, "d_kv": 16, "d_ff": 64}
T5 |= {"decoder_start_token_id": 0}
BART = {"vocab_size": 301, "d_model": 48, "init_std": 0.1}
for part in ("encoder", "decoder"):
    BART |= {f"{part}_layers": 2, f"{part}_attention_heads": 2, f"{part}_ffn_dim": 64}
UNTIMED = {"steps": "accuracy", "batch_size": 2, "prompt_tokens": 12, "save_outputs": "out"}


def saved_model(folder, name, config):
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**config)).eval()
    model.save_pretrained(folder / "model")
    return model


@pytest.mark.parametrize(
    ("name", "config", "labels"),
    [
        ("BertForQuestionAnswering", BERT, ["start_positions", "end_positions"]),
        ("T5ForConditionalGeneration", T5, ["labels", "decoder_input_ids"]),
        slow("BertForMaskedLM", BERT, ["labels"]),
        slow("BertForTokenClassification", BERT, ["labels"]),
        slow("BertForSequenceClassification", BERT | {"num_labels": 1}, ["labels"]),
        slow("BertForMultipleChoice", BERT, ["labels"]),
        slow("BertForNextSentencePrediction", BERT, ["labels"]),
        slow("BartForSequenceClassification", BART, ["labels", "decoder_input_ids"]),
    ],
)
def test_a_class_trains_on_the_labels_that_it_takes(gauge, name, config, labels):
    oracle = saved_model(gauge.folder, name, config)
    case = {"backend": "transformers", "mode": "forward,train"}
    _, trained = gauge.results(model="model", **case | UNTIMED)
    saved = load_file(trained["outputs"])
    loss = oracle(**{key: saved[key] for key in ["input_ids", *labels]}).loss
    loss.backward()
    torch.testing.assert_close(saved["loss"], loss)
    for key, weight in oracle.named_parameters():
        torch.testing.assert_close(saved[f"grad.{key}"], weight.grad, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("BertForSequenceClassification", BERT),
        slow("BertForMaskedLM", BERT),
        slow("BertModel", BERT),
        slow("T5ForConditionalGeneration", T5),
    ],
)
def test_the_default_cases_export_a_forward_and_skip_generate(gauge, name, config):
    oracle = saved_model(gauge.folder, name, config)
    results = gauge.results(model="model", new_tokens=3, **UNTIMED | {"steps": "limits,time"})
    generates = "pass" if "T5" in name else "pass_due_to_skip"
    assert statuses(results) == ["pass", "pass", generates, "pass_due_to_skip"]
    assert results[1]["backend"] == "aot_inductor"
    assert value(results[1], "matrix_rate_percent") > 0
    saved = load_file(results[1]["outputs"])
    decoder = {"decoder_input_ids": saved["input_ids"]} if "T5" in name else {}
    expected = oracle(input_ids=saved["input_ids"], **decoder)[0]
    torch.testing.assert_close(saved["logits"].view_as(expected), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("name", "config", "backend", "modes"),
    [
        ("T5ForConditionalGeneration", T5, "transformers", "generate"),
        slow("T5ForConditionalGeneration", T5, "inductor", "generate,prefill,decode"),
        slow("BartForConditionalGeneration", BART, "inductor", "generate,decode"),
    ],
)
def test_an_encoder_decoder_generates_from_its_start_token(gauge, name, config, backend, modes):
    oracle = saved_model(gauge.folder, name, config)
    case = {"backend": backend, "compiler": "aot_eager", "mode": modes, "new_tokens": 5}
    for result in gauge.results(model="model", **case | UNTIMED):
        saved = load_file(result["outputs"])
        start = torch.full((2, 1), oracle.config.decoder_start_token_id)
        decoded = torch.cat([start, saved["tokens"][:, :-1]], dim=1)
        expected = oracle(input_ids=saved["input_ids"], decoder_input_ids=decoded).logits
        torch.testing.assert_close(saved["logits"], expected, atol=1e-4, rtol=0)


def test_another_class_than_the_checkpoints_gets_a_random_head_and_says_so(gauge):
    saved_model(gauge.folder, "BertForMaskedLM", BERT)
    case = {
        "backend": "transformers",
        "mode": "forward",
        "class": "AutoModelForTokenClassification",
    }
    (result,) = gauge.results(model="model", **case | UNTIMED)
    assert load_file(result["outputs"])["logits"].shape == (2, 12, 2)
    assert result["options"] == {"class": case["class"]}
    assert "the head's weights are random" in "".join(result["warnings"])


def test_a_class_that_cannot_be_run_names_the_cause(gauge):
    saved_model(gauge.folder, "BertForMaskedLM", BERT)
    causes = {
        "BertForMaskedLm": 'did you mean "BertForMaskedLM"',
        "ViTModel": "choose one with --class",
        "RobertaForMaskedLM": 'is for roberta, and "model_type" is bert',
        "AutoModelForSeq2SeqLM": "has no class for bert",
    }
    case = {"backend": "transformers", "mode": "forward", "class": ",".join(causes)}
    results = gauge.results(model="model", code=1, **case | UNTIMED)
    for result, cause in zip(results, causes.values(), strict=True):
        assert result["status"] == "model_fail_to_load"
        assert cause in result["message"]
