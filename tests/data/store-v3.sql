-- A store of schema version 3: a real run of the quickstart, a generated history with an accepted change, and a shard that was run again. It never changes.
PRAGMA application_id = 1413955911;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE acceptances (
  series      INTEGER NOT NULL REFERENCES series,
  metric      TEXT NOT NULL,
  run         INTEGER NOT NULL REFERENCES runs,
  ratio       REAL NOT NULL,
  reason      TEXT NOT NULL,
  accepted_at TEXT NOT NULL,
  PRIMARY KEY (series, metric, run)
) STRICT;
INSERT INTO "acceptances" VALUES(1,'latency_ms',8,1.49999999999999911182e+00,'intended','2026-12-29T13:42:12Z');
INSERT INTO "acceptances" VALUES(1,'tpot_ms',8,1.50000000000000022204e+00,'intended','2026-12-29T13:42:12Z');
CREATE TABLE announced (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE attempts (
  key    INTEGER PRIMARY KEY,
  run    INTEGER NOT NULL REFERENCES runs,
  result TEXT NOT NULL
) STRICT;
INSERT INTO "attempts" VALUES(1,1,'{"ab":null,"accuracy":null,"backend":"aot_inductor","baseline":"","baseline_samples":[],"batch_size":1,"command":"","compile_cache":null,"config":null,"demand":null,"device":"cpu","device_name":"","disturbed":null,"dtype":"bfloat16","generated_text":null,"ledger":null,"limits":null,"log":null,"machine":null,"message":null,"metrics":{"bandwidth_percent":null,"compile_build_s":null,"compile_export_s":null,"compile_lower_s":null,"compile_peak_device_bytes":null,"compile_peak_device_ratio":null,"compile_peak_host_bytes":null,"compile_peak_host_ratio":null,"compile_s":null,"compile_time_instruction_count":null,"compression_ratio":null,"graph_breaks":null,"graphs":null,"joules_per_token":null,"latency_ms":null,"load_s":null,"logit_error":null,"matrix_rate_percent":null,"peak_card_bytes":null,"peak_device_bytes":null,"peak_host_bytes":null,"peak_reserved_bytes":null,"planned_peak_bytes":null,"prompt_tokens_per_s":null,"recompiles":null,"reference_logit_error":null,"speedup":null,"tokens_per_s":null,"tpot_ms":null,"ttft_ms":null,"unexplained_bytes":null,"wall_ms":null},"mode":"generate","model":"m","new_tokens":64,"numerics":null,"options":{},"outputs":null,"predicted":null,"prompt_tokens":128,"revision":null,"samples":[],"sampling":null,"seed":0,"status":"OOM","telemetry":null,"threads":0,"trace":null,"variant":"default","warnings":[],"weights":"pretrained"}');
CREATE TABLE details (
  result  INTEGER PRIMARY KEY REFERENCES results,
  summary TEXT NOT NULL,
  raw     TEXT
) STRICT;
INSERT INTO "details" VALUES(1,'{"command":"","disturbed":"busy","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(2,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(3,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(4,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(5,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(6,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(7,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(8,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(9,'{"command":"","seed":0}','{"samples":[],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(10,'{"accuracy":{"anchor_max_error":null,"anchor_median_error":null,"factor":2.378414230005442,"follows_experts":false,"max_error":3.048977226533168e-05,"max_limit":null,"median_error":7.146551220840688e-06,"median_limit":null,"non_finite":0,"passed_by":null,"positions":64,"reference":"eager","reference_max_error":3.048977226533168e-05,"reference_median_error":7.146551220840688e-06,"rerouted_max_error":null,"rerouted_median_error":null,"self_check":true,"top1_agreement":1.0,"whole_tensor_pass":true,"worst_row":0,"worst_step":5},"command":"torchgauge run --model HuggingFaceTB/SmolLM2-135M-Instruct --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac --weights pretrained --device cpu --dtype float32 --batch-size 1 --prompt-tokens 64 --mode forward --shapes dynamic --backend eager --baseline eager --threads 2 --seed 1337 --precision 2 --max-time 45 --min-launches 4 --timeout 2000","demand":{"cache_bytes":0.0,"decode_bytes":null,"decode_flops":null,"prefill_bytes":null,"prefill_flops":17357193216.0,"weight_bytes":538060032.0},"limits":{"bytes_per_s":37844814004.14345,"flops_per_s":180776668612.92435},"numerics":{"deterministic":false,"tf32":false},"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac","sampling":{"launches":6,"method":"paired","retaken":0,"stopped_by":"precision"},"seed":1337}','{"samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":195.047357},{"launch":0,"round":1,"iterations":1,"latency_ms":176.714837},{"launch":0,"round":2,"iterations":1,"latency_ms":177.200256},{"launch":0,"round":3,"iterations":1,"latency_ms":213.853996},{"launch":0,"round":4,"iterations":1,"latency_ms":209.811696},{"launch":0,"round":5,"iterations":1,"latency_ms":217.633654},{"launch":1,"round":0,"iterations":1,"latency_ms":231.614535},{"launch":1,"round":1,"iterations":1,"latency_ms":219.261091},{"launch":1,"round":2,"iterations":1,"latency_ms":220.598926},{"launch":1,"round":3,"iterations":1,"latency_ms":216.181665},{"launch":1,"round":4,"iterations":1,"latency_ms":211.579837},{"launch":1,"round":5,"iterations":1,"latency_ms":202.426896},{"launch":2,"round":0,"iterations":1,"latency_ms":213.034331},{"launch":2,"round":1,"iterations":1,"latency_ms":239.901363},{"launch":2,"round":2,"iterations":1,"latency_ms":224.252438},{"launch":2,"round":3,"iterations":1,"latency_ms":233.499314},{"launch":2,"round":4,"iterations":1,"latency_ms":207.830366},{"launch":2,"round":5,"iterations":1,"latency_ms":205.673857},{"launch":3,"round":0,"iterations":1,"latency_ms":230.656802},{"launch":3,"round":1,"iterations":1,"latency_ms":207.326091},{"launch":3,"round":2,"iterations":1,"latency_ms":203.404928},{"launch":3,"round":3,"iterations":1,"latency_ms":198.508399},{"launch":3,"round":4,"iterations":1,"latency_ms":206.392082},{"launch":3,"round":5,"iterations":1,"latency_ms":220.601521},{"launch":4,"round":0,"iterations":1,"latency_ms":213.368657},{"launch":4,"round":1,"iterations":1,"latency_ms":210.010057},{"launch":4,"round":2,"iterations":1,"latency_ms":203.565148},{"launch":4,"round":3,"iterations":1,"latency_ms":207.099857},{"launch":4,"round":4,"iterations":1,"latency_ms":211.890519},{"launch":4,"round":5,"iterations":1,"latency_ms":204.908554},{"launch":5,"round":0,"iterations":1,"latency_ms":218.383207},{"launch":5,"round":1,"iterations":1,"latency_ms":209.207915},{"launch":5,"round":2,"iterations":1,"latency_ms":222.412072},{"launch":5,"round":3,"iterations":1,"latency_ms":200.595216},{"launch":5,"round":4,"iterations":1,"latency_ms":221.840441},{"launch":5,"round":5,"iterations":1,"latency_ms":211.919573}],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(11,'{"accuracy":{"anchor_max_error":null,"anchor_median_error":null,"factor":2.378414230005442,"follows_experts":false,"max_error":3.802733533375303e-05,"max_limit":null,"median_error":6.970956373033761e-06,"median_limit":null,"non_finite":0,"passed_by":null,"positions":64,"reference":"eager","reference_max_error":3.048977226533168e-05,"reference_median_error":7.146551220840688e-06,"rerouted_max_error":null,"rerouted_median_error":null,"self_check":false,"top1_agreement":1.0,"whole_tensor_pass":true,"worst_row":0,"worst_step":0},"command":"torchgauge run --model HuggingFaceTB/SmolLM2-135M-Instruct --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac --weights pretrained --device cpu --dtype float32 --batch-size 1 --prompt-tokens 64 --mode forward --shapes dynamic --backend aot_inductor --baseline eager --threads 2 --seed 1337 --precision 2 --max-time 45 --min-launches 4 --timeout 2000","compile_cache":"hit","demand":{"cache_bytes":0.0,"decode_bytes":null,"decode_flops":null,"prefill_bytes":null,"prefill_flops":17357193216.0,"weight_bytes":538060032.0},"limits":{"bytes_per_s":37844814004.14345,"flops_per_s":180776668612.92435},"numerics":{"deterministic":false,"tf32":false},"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac","sampling":{"launches":6,"method":"paired","retaken":0,"stopped_by":"precision"},"seed":1337}','{"samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":184.078055},{"launch":0,"round":1,"iterations":1,"latency_ms":177.497593},{"launch":0,"round":2,"iterations":1,"latency_ms":184.519211},{"launch":0,"round":3,"iterations":1,"latency_ms":211.380433},{"launch":0,"round":4,"iterations":1,"latency_ms":211.427582},{"launch":0,"round":5,"iterations":1,"latency_ms":212.127603},{"launch":1,"round":0,"iterations":1,"latency_ms":221.36956},{"launch":1,"round":1,"iterations":1,"latency_ms":208.967365},{"launch":1,"round":2,"iterations":1,"latency_ms":220.68095},{"launch":1,"round":3,"iterations":1,"latency_ms":214.218277},{"launch":1,"round":4,"iterations":1,"latency_ms":211.822802},{"launch":1,"round":5,"iterations":1,"latency_ms":202.899341},{"launch":2,"round":0,"iterations":1,"latency_ms":206.944246},{"launch":2,"round":1,"iterations":1,"latency_ms":207.399338},{"launch":2,"round":2,"iterations":1,"latency_ms":231.114138},{"launch":2,"round":3,"iterations":1,"latency_ms":202.881308},{"launch":2,"round":4,"iterations":1,"latency_ms":205.932561},{"launch":2,"round":5,"iterations":1,"latency_ms":206.133077},{"launch":3,"round":0,"iterations":1,"latency_ms":216.83597},{"launch":3,"round":1,"iterations":1,"latency_ms":199.421198},{"launch":3,"round":2,"iterations":1,"latency_ms":202.668379},{"launch":3,"round":3,"iterations":1,"latency_ms":209.773605},{"launch":3,"round":4,"iterations":1,"latency_ms":197.005414},{"launch":3,"round":5,"iterations":1,"latency_ms":217.243282},{"launch":4,"round":0,"iterations":1,"latency_ms":210.717763},{"launch":4,"round":1,"iterations":1,"latency_ms":190.999327},{"launch":4,"round":2,"iterations":1,"latency_ms":204.117913},{"launch":4,"round":3,"iterations":1,"latency_ms":198.310278},{"launch":4,"round":4,"iterations":1,"latency_ms":205.427185},{"launch":4,"round":5,"iterations":1,"latency_ms":197.365508},{"launch":5,"round":0,"iterations":1,"latency_ms":230.905948},{"launch":5,"round":1,"iterations":1,"latency_ms":212.628391},{"launch":5,"round":2,"iterations":1,"latency_ms":201.452552},{"launch":5,"round":3,"iterations":1,"latency_ms":205.51006},{"launch":5,"round":4,"iterations":1,"latency_ms":204.168137},{"launch":5,"round":5,"iterations":1,"latency_ms":208.264728}],"baseline_samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":195.047357},{"launch":0,"round":1,"iterations":1,"latency_ms":176.714837},{"launch":0,"round":2,"iterations":1,"latency_ms":177.200256},{"launch":0,"round":3,"iterations":1,"latency_ms":213.853996},{"launch":0,"round":4,"iterations":1,"latency_ms":209.811696},{"launch":0,"round":5,"iterations":1,"latency_ms":217.633654},{"launch":1,"round":0,"iterations":1,"latency_ms":231.614535},{"launch":1,"round":1,"iterations":1,"latency_ms":219.261091},{"launch":1,"round":2,"iterations":1,"latency_ms":220.598926},{"launch":1,"round":3,"iterations":1,"latency_ms":216.181665},{"launch":1,"round":4,"iterations":1,"latency_ms":211.579837},{"launch":1,"round":5,"iterations":1,"latency_ms":202.426896},{"launch":2,"round":0,"iterations":1,"latency_ms":213.034331},{"launch":2,"round":1,"iterations":1,"latency_ms":239.901363},{"launch":2,"round":2,"iterations":1,"latency_ms":224.252438},{"launch":2,"round":3,"iterations":1,"latency_ms":233.499314},{"launch":2,"round":4,"iterations":1,"latency_ms":207.830366},{"launch":2,"round":5,"iterations":1,"latency_ms":205.673857},{"launch":3,"round":0,"iterations":1,"latency_ms":230.656802},{"launch":3,"round":1,"iterations":1,"latency_ms":207.326091},{"launch":3,"round":2,"iterations":1,"latency_ms":203.404928},{"launch":3,"round":3,"iterations":1,"latency_ms":198.508399},{"launch":3,"round":4,"iterations":1,"latency_ms":206.392082},{"launch":3,"round":5,"iterations":1,"latency_ms":220.601521},{"launch":4,"round":0,"iterations":1,"latency_ms":213.368657},{"launch":4,"round":1,"iterations":1,"latency_ms":210.010057},{"launch":4,"round":2,"iterations":1,"latency_ms":203.565148},{"launch":4,"round":3,"iterations":1,"latency_ms":207.099857},{"launch":4,"round":4,"iterations":1,"latency_ms":211.890519},{"launch":4,"round":5,"iterations":1,"latency_ms":204.908554},{"launch":5,"round":0,"iterations":1,"latency_ms":218.383207},{"launch":5,"round":1,"iterations":1,"latency_ms":209.207915},{"launch":5,"round":2,"iterations":1,"latency_ms":222.412072},{"launch":5,"round":3,"iterations":1,"latency_ms":200.595216},{"launch":5,"round":4,"iterations":1,"latency_ms":221.840441},{"launch":5,"round":5,"iterations":1,"latency_ms":211.919573}],"log":null}');
INSERT INTO "details" VALUES(12,'{"accuracy":{"anchor_max_error":null,"anchor_median_error":null,"factor":2.8284271247461903,"follows_experts":false,"max_error":1.3316398231673636e-05,"max_limit":null,"median_error":7.29199670710276e-06,"median_limit":null,"non_finite":0,"passed_by":null,"positions":32,"reference":"eager","reference_max_error":2.3319688869767888e-05,"reference_median_error":7.417821292811673e-06,"rerouted_max_error":null,"rerouted_median_error":null,"self_check":true,"top1_agreement":1.0,"whole_tensor_pass":true,"worst_row":0,"worst_step":5},"command":"torchgauge run --model HuggingFaceTB/SmolLM2-135M-Instruct --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac --weights pretrained --device cpu --dtype float32 --batch-size 1 --prompt-tokens 64 --mode generate --new-tokens 32 --shapes dynamic --backend eager --baseline eager --threads 2 --seed 1337 --precision 2 --max-time 45 --min-launches 4 --timeout 2000","demand":{"cache_bytes":4377600.0,"decode_bytes":541605888.0,"decode_flops":null,"prefill_bytes":null,"prefill_flops":13789937664.0,"weight_bytes":538060032.0},"limits":{"bytes_per_s":37844814004.14345,"flops_per_s":180776668612.92435},"numerics":{"deterministic":false,"tf32":false},"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac","sampling":{"launches":6,"method":"paired","retaken":0,"stopped_by":"time"},"seed":1337}','{"samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":1452.233568,"ttft_ms":184.39035},{"launch":0,"round":1,"iterations":1,"latency_ms":1548.756423,"ttft_ms":236.025866},{"launch":1,"round":0,"iterations":1,"latency_ms":1525.818968,"ttft_ms":220.443646},{"launch":1,"round":1,"iterations":1,"latency_ms":1509.306076,"ttft_ms":197.882787},{"launch":2,"round":0,"iterations":1,"latency_ms":1753.138301,"ttft_ms":281.095406},{"launch":2,"round":1,"iterations":1,"latency_ms":1719.016352,"ttft_ms":235.6806},{"launch":3,"round":0,"iterations":1,"latency_ms":1602.59234,"ttft_ms":213.18872},{"launch":3,"round":1,"iterations":1,"latency_ms":1562.182485,"ttft_ms":206.65275},{"launch":4,"round":0,"iterations":1,"latency_ms":1572.370814,"ttft_ms":236.377525},{"launch":4,"round":1,"iterations":1,"latency_ms":1542.517599,"ttft_ms":221.076892},{"launch":5,"round":0,"iterations":1,"latency_ms":1474.935081,"ttft_ms":182.062561},{"launch":5,"round":1,"iterations":1,"latency_ms":1567.484514,"ttft_ms":262.307633}],"baseline_samples":[],"log":null}');
INSERT INTO "details" VALUES(13,'{"accuracy":{"anchor_max_error":null,"anchor_median_error":null,"factor":2.8284271247461903,"follows_experts":false,"max_error":1.5812502508592805e-05,"max_limit":null,"median_error":7.448158700042386e-06,"median_limit":null,"non_finite":0,"passed_by":null,"positions":32,"reference":"eager","reference_max_error":2.3319688869767888e-05,"reference_median_error":7.417821292811673e-06,"rerouted_max_error":null,"rerouted_median_error":null,"self_check":false,"top1_agreement":1.0,"whole_tensor_pass":true,"worst_row":0,"worst_step":15},"command":"torchgauge run --model HuggingFaceTB/SmolLM2-135M-Instruct --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac --weights pretrained --device cpu --dtype float32 --batch-size 1 --prompt-tokens 64 --mode generate --new-tokens 32 --shapes dynamic --backend aot_inductor --baseline eager --threads 2 --seed 1337 --precision 2 --max-time 45 --min-launches 4 --timeout 2000","compile_cache":"hit","demand":{"cache_bytes":4377600.0,"decode_bytes":541605888.0,"decode_flops":null,"prefill_bytes":null,"prefill_flops":13789937664.0,"weight_bytes":538060032.0},"limits":{"bytes_per_s":37844814004.14345,"flops_per_s":180776668612.92435},"numerics":{"deterministic":false,"tf32":false},"revision":"12fd25f77366fa6b3b4b768ec3050bf629380bac","sampling":{"launches":6,"method":"paired","retaken":0,"stopped_by":"time"},"seed":1337}','{"samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":1370.795673,"ttft_ms":177.661159},{"launch":0,"round":1,"iterations":1,"latency_ms":1377.60236,"ttft_ms":179.754349},{"launch":1,"round":0,"iterations":1,"latency_ms":1467.324528,"ttft_ms":190.608855},{"launch":1,"round":1,"iterations":1,"latency_ms":1431.787309,"ttft_ms":196.846186},{"launch":2,"round":0,"iterations":1,"latency_ms":1509.991729,"ttft_ms":193.199547},{"launch":2,"round":1,"iterations":1,"latency_ms":1555.337497,"ttft_ms":221.056944},{"launch":3,"round":0,"iterations":1,"latency_ms":1488.429931,"ttft_ms":194.983908},{"launch":3,"round":1,"iterations":1,"latency_ms":1514.431264,"ttft_ms":188.731009},{"launch":4,"round":0,"iterations":1,"latency_ms":1474.42728,"ttft_ms":196.999233},{"launch":4,"round":1,"iterations":1,"latency_ms":1451.731268,"ttft_ms":177.355838},{"launch":5,"round":0,"iterations":1,"latency_ms":1448.751117,"ttft_ms":182.313031},{"launch":5,"round":1,"iterations":1,"latency_ms":1409.744631,"ttft_ms":155.881162}],"baseline_samples":[{"launch":0,"round":0,"iterations":1,"latency_ms":1452.233568,"ttft_ms":184.39035},{"launch":0,"round":1,"iterations":1,"latency_ms":1548.756423,"ttft_ms":236.025866},{"launch":1,"round":0,"iterations":1,"latency_ms":1525.818968,"ttft_ms":220.443646},{"launch":1,"round":1,"iterations":1,"latency_ms":1509.306076,"ttft_ms":197.882787},{"launch":2,"round":0,"iterations":1,"latency_ms":1753.138301,"ttft_ms":281.095406},{"launch":2,"round":1,"iterations":1,"latency_ms":1719.016352,"ttft_ms":235.6806},{"launch":3,"round":0,"iterations":1,"latency_ms":1602.59234,"ttft_ms":213.18872},{"launch":3,"round":1,"iterations":1,"latency_ms":1562.182485,"ttft_ms":206.65275},{"launch":4,"round":0,"iterations":1,"latency_ms":1572.370814,"ttft_ms":236.377525},{"launch":4,"round":1,"iterations":1,"latency_ms":1542.517599,"ttft_ms":221.076892},{"launch":5,"round":0,"iterations":1,"latency_ms":1474.935081,"ttft_ms":182.062561},{"launch":5,"round":1,"iterations":1,"latency_ms":1567.484514,"ttft_ms":262.307633}],"log":null}');
CREATE TABLE metrics (
  result INTEGER NOT NULL REFERENCES results,
  name   TEXT NOT NULL,
  value  REAL NOT NULL,
  low    REAL,
  high   REAL,
  PRIMARY KEY (result, name)
) STRICT, WITHOUT ROWID;
INSERT INTO "metrics" VALUES(1,'latency_ms',5.0,NULL,NULL);
INSERT INTO "metrics" VALUES(2,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(2,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(3,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(3,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(4,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(4,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(5,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(5,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(6,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(6,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(7,'latency_ms',100.0,NULL,NULL);
INSERT INTO "metrics" VALUES(7,'tpot_ms',2.0,NULL,NULL);
INSERT INTO "metrics" VALUES(8,'latency_ms',150.0,NULL,NULL);
INSERT INTO "metrics" VALUES(8,'tpot_ms',3.0,NULL,NULL);
INSERT INTO "metrics" VALUES(9,'latency_ms',150.0,NULL,NULL);
INSERT INTO "metrics" VALUES(9,'tpot_ms',3.0,NULL,NULL);
INSERT INTO "metrics" VALUES(10,'latency_ms',2.1143384756210951991e+02,2.04614975670357836169e+02,2.18479960953286109779e+02);
INSERT INTO "metrics" VALUES(10,'load_s',0.032912874,NULL,NULL);
INSERT INTO "metrics" VALUES(10,'matrix_rate_percent',4.5411161079934686314e+01,43.9466231479519,4.69245052955537644834e+01);
INSERT INTO "metrics" VALUES(10,'peak_host_bytes',692035584.0,NULL,NULL);
INSERT INTO "metrics" VALUES(10,'prompt_tokens_per_s',3.026951490404096603e+02,2.92933043931127599533e+02,3.12782580015581686445e+02);
INSERT INTO "metrics" VALUES(11,'latency_ms',2.05161430868556067248e+02,1.99636080885099858051e+02,2.10839706577183477525e+02);
INSERT INTO "metrics" VALUES(11,'load_s',0.038105458,NULL,NULL);
INSERT INTO "metrics" VALUES(11,'matrix_rate_percent',46.799520108362,4.55391285885632868257e+01,4.80947956242409375721e+01);
INSERT INTO "metrics" VALUES(11,'peak_host_bytes',693018624.0,NULL,NULL);
INSERT INTO "metrics" VALUES(11,'prompt_tokens_per_s',3.11949471833250470344e+02,3.03548136349597427849e+02,3.20583332012188066068e+02);
INSERT INTO "metrics" VALUES(11,'speedup',1.01494569564016501317e+00,9.95125371965930205497e-01,1.03516078889983953459e+00);
INSERT INTO "metrics" VALUES(12,'bandwidth_percent',3.29697195079799527657e+01,3.12445737230454732022e+01,3.47901179280010239844e+01);
INSERT INTO "metrics" VALUES(12,'latency_ms',1.56696519448388676206e+03,1.48091523329339088375e+03,1.65801516894618816873e+03);
INSERT INTO "metrics" VALUES(12,'load_s',0.035985859,NULL,NULL);
INSERT INTO "metrics" VALUES(12,'matrix_rate_percent',3.44632290384299295733e+01,3.16198128613145712506e+01,3.75623398204356533374e+01);
INSERT INTO "metrics" VALUES(12,'peak_host_bytes',678174720.0,NULL,NULL);
INSERT INTO "metrics" VALUES(12,'tokens_per_s',2.04216405780090610728e+01,1.93001853055052343677e+01,2.16082590553380669015e+01);
INSERT INTO "metrics" VALUES(12,'tpot_ms',4.34071977178659480518e+01,4.11359092356976532292e+01,4.58038936959442466445e+01);
INSERT INTO "metrics" VALUES(12,'ttft_ms',2.21342065230042749145e+02,2.03080061740775448704e+02,2.41246281985266790575e+02);
INSERT INTO "metrics" VALUES(13,'bandwidth_percent',3.49316993479202366748e+01,3.36216577671895677781e+01,3.6292785673533117575e+01);
INSERT INTO "metrics" VALUES(13,'latency_ms',1.45739359619330321039e+03,1.40013712069851203522e+03,1.51699148806626340048e+03);
INSERT INTO "metrics" VALUES(13,'load_s',0.040644975,NULL,NULL);
INSERT INTO "metrics" VALUES(13,'matrix_rate_percent',4.07163295309556474413e+01,3.78225915872392519649e+01,4.38314621209799213383e+01);
INSERT INTO "metrics" VALUES(13,'peak_host_bytes',676921344.0,NULL,NULL);
INSERT INTO "metrics" VALUES(13,'speedup',1.07518325768466560532e+00,1.04273186165719566886e+00,1.10864459034383866509e+00);
INSERT INTO "metrics" VALUES(13,'tokens_per_s',2.1957006043929151672e+01,2.10943833579389306009e+01,2.28549043711058637025e+01);
INSERT INTO "metrics" VALUES(13,'tpot_ms',4.0969181577210441957e+01,3.94327166357232528071e+01,4.25655136726202911736e+01);
INSERT INTO "metrics" VALUES(13,'ttft_ms',1.87348967299779616269e+02,1.74033945498040822034e+02,201.682697291311);
CREATE TABLE recipes (
  run    INTEGER PRIMARY KEY REFERENCES runs,
  recipe TEXT NOT NULL
) STRICT;
CREATE TABLE results (
  key     INTEGER PRIMARY KEY,
  run     INTEGER NOT NULL REFERENCES runs,
  series  INTEGER NOT NULL REFERENCES series,
  status  TEXT,
  verdict TEXT, compile_cache TEXT, disturbed INTEGER NOT NULL DEFAULT 0, attempted_at TEXT,
  UNIQUE (run, series)
) STRICT;
INSERT INTO "results" VALUES(1,1,1,'pass',NULL,NULL,1,'2026-01-01T02:00:00Z');
INSERT INTO "results" VALUES(2,2,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(3,3,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(4,4,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(5,5,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(6,6,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(7,7,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(8,8,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(9,9,1,'pass',NULL,NULL,0,NULL);
INSERT INTO "results" VALUES(10,10,2,'pass','PASS',NULL,0,NULL);
INSERT INTO "results" VALUES(11,10,3,'pass','PASS','hit',0,NULL);
INSERT INTO "results" VALUES(12,10,4,'pass','PASS',NULL,0,NULL);
INSERT INTO "results" VALUES(13,10,5,'pass','PASS','hit',0,NULL);
CREATE TABLE revisions (key INTEGER PRIMARY KEY, stamp INTEGER NOT NULL) STRICT;
INSERT INTO "revisions" VALUES(0,-511092439281164597);
INSERT INTO "revisions" VALUES(1,-3888888743471086421);
INSERT INTO "revisions" VALUES(2,-444663129366547752);
INSERT INTO "revisions" VALUES(3,4513397561189685509);
INSERT INTO "revisions" VALUES(4,-244294432724392850);
INSERT INTO "revisions" VALUES(5,3331908110685306418);
INSERT INTO "revisions" VALUES(6,7764181574715098010);
INSERT INTO "revisions" VALUES(7,6137336892490115031);
INSERT INTO "revisions" VALUES(8,8815902032263248186);
INSERT INTO "revisions" VALUES(9,267574484532639231);
INSERT INTO "revisions" VALUES(10,8129811330776820563);
INSERT INTO "revisions" VALUES(11,-3049988077174574369);
INSERT INTO "revisions" VALUES(12,5283841239441291295);
INSERT INTO "revisions" VALUES(13,747820518744946234);
INSERT INTO "revisions" VALUES(14,4461235836757596375);
CREATE TABLE runs (
  key        INTEGER PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  started_at TEXT NOT NULL,
  commit_id  TEXT NOT NULL,
  branch     TEXT NOT NULL,
  machine    TEXT NOT NULL,
  info       TEXT NOT NULL
, revision INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO "runs" VALUES(1,'sharded','2026-01-01T01:00:00Z','0000abcd','shards','ci-01','{"branch":"shards","command":"","commit":"0000abcd","finished_at":null,"id":"sharded","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":{"awaited":[],"count":1,"plan":"p"},"started_at":"2026-01-01T01:00:00Z","state":"finished","variables":null,"versions":{}}',3);
INSERT INTO "runs" VALUES(2,'generated-0','2026-01-01T02:00:00Z','0000abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0000abcd","finished_at":null,"id":"generated-0","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-01T02:00:00Z","state":"finished","variables":null,"versions":{}}',4);
INSERT INTO "runs" VALUES(3,'generated-1','2026-01-02T02:00:00Z','0001abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0001abcd","finished_at":null,"id":"generated-1","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-02T02:00:00Z","state":"finished","variables":null,"versions":{}}',5);
INSERT INTO "runs" VALUES(4,'generated-2','2026-01-03T02:00:00Z','0002abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0002abcd","finished_at":null,"id":"generated-2","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-03T02:00:00Z","state":"finished","variables":null,"versions":{}}',6);
INSERT INTO "runs" VALUES(5,'generated-3','2026-01-04T02:00:00Z','0003abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0003abcd","finished_at":null,"id":"generated-3","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-04T02:00:00Z","state":"finished","variables":null,"versions":{}}',7);
INSERT INTO "runs" VALUES(6,'generated-4','2026-01-05T02:00:00Z','0004abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0004abcd","finished_at":null,"id":"generated-4","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-05T02:00:00Z","state":"finished","variables":null,"versions":{}}',8);
INSERT INTO "runs" VALUES(7,'generated-5','2026-01-06T02:00:00Z','0005abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0005abcd","finished_at":null,"id":"generated-5","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-06T02:00:00Z","state":"finished","variables":null,"versions":{}}',9);
INSERT INTO "runs" VALUES(8,'generated-6','2026-01-07T02:00:00Z','0006abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0006abcd","finished_at":null,"id":"generated-6","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-07T02:00:00Z","state":"finished","variables":null,"versions":{}}',14);
INSERT INTO "runs" VALUES(9,'generated-7','2026-01-08T02:00:00Z','0007abcd','generated','ci-01','{"branch":"generated","command":"","commit":"0007abcd","finished_at":null,"id":"generated-7","machine":{"cores":0,"cpu":"","memory_bytes":0,"name":"ci-01","os":""},"schema":1,"shards":null,"started_at":"2026-01-08T02:00:00Z","state":"finished","variables":null,"versions":{}}',11);
INSERT INTO "runs" VALUES(10,'2026-12-26T082511Z-421156','2026-12-26T08:25:11Z','cf30153c4c131c8164ee7798e5022d810682e2cb','main','epyc-2-cores','{"branch":"main","command":"torchgauge run configs/quickstart.yaml --expected expected --machine epyc-2-cores","commit":"cf30153c4c131c8164ee7798e5022d810682e2cb","finished_at":"2026-12-26T08:26:45Z","id":"2026-12-26T082511Z-421156","machine":{"cores":2,"cpu":"AMD EPYC","memory_bytes":25273536512,"name":"epyc-2-cores","os":"Linux 7.3.0-fc-v793"},"schema":1,"shards":null,"started_at":"2026-12-26T08:25:11Z","state":"finished","variables":{"OMP_NUM_THREADS":"2"},"versions":{"compiler":"g++ (Debian 12.2.0-14+deb12u1) 12.2.0","python":"3.11.7","torch":"2.13.0+cpu","torch_git":"cf30153c4c131c8164ee7798e5022d810682e2cb","torchgauge":"0.1.0","transformers":"5.17.0"}}',12);
CREATE TABLE series (
  key      INTEGER PRIMARY KEY,
  machine  TEXT NOT NULL,
  model    TEXT NOT NULL,
  identity TEXT NOT NULL,
  UNIQUE (model, machine, identity)
) STRICT;
INSERT INTO "series" VALUES(1,'ci-01','m','{"backend":"aot_inductor","baseline":"","batch_size":1,"config":null,"device":"cpu","device_name":"","dtype":"bfloat16","mode":"generate","model":"m","new_tokens":64,"options":{},"prompt_tokens":128,"threads":0,"variant":"default","weights":"pretrained"}');
INSERT INTO "series" VALUES(2,'epyc-2-cores','HuggingFaceTB/SmolLM2-135M-Instruct','{"backend":"eager","baseline":"eager","batch_size":1,"config":null,"device":"cpu","device_name":"AMD EPYC","dtype":"float32","mode":"forward","model":"HuggingFaceTB/SmolLM2-135M-Instruct","new_tokens":0,"options":{},"prompt_tokens":64,"threads":2,"variant":"default","weights":"pretrained"}');
INSERT INTO "series" VALUES(3,'epyc-2-cores','HuggingFaceTB/SmolLM2-135M-Instruct','{"backend":"aot_inductor","baseline":"eager","batch_size":1,"config":null,"device":"cpu","device_name":"AMD EPYC","dtype":"float32","mode":"forward","model":"HuggingFaceTB/SmolLM2-135M-Instruct","new_tokens":0,"options":{"shapes":"dynamic","weights_as":"inputs"},"prompt_tokens":64,"threads":2,"variant":"default","weights":"pretrained"}');
INSERT INTO "series" VALUES(4,'epyc-2-cores','HuggingFaceTB/SmolLM2-135M-Instruct','{"backend":"eager","baseline":"eager","batch_size":1,"config":null,"device":"cpu","device_name":"AMD EPYC","dtype":"float32","mode":"generate","model":"HuggingFaceTB/SmolLM2-135M-Instruct","new_tokens":32,"options":{},"prompt_tokens":64,"threads":2,"variant":"default","weights":"pretrained"}');
INSERT INTO "series" VALUES(5,'epyc-2-cores','HuggingFaceTB/SmolLM2-135M-Instruct','{"backend":"aot_inductor","baseline":"eager","batch_size":1,"config":null,"device":"cpu","device_name":"AMD EPYC","dtype":"float32","mode":"generate","model":"HuggingFaceTB/SmolLM2-135M-Instruct","new_tokens":32,"options":{"shapes":"dynamic","weights_as":"inputs"},"prompt_tokens":64,"threads":2,"variant":"default","weights":"pretrained"}');
CREATE INDEX runs_by_time ON runs (started_at, key);
CREATE INDEX results_by_series ON results (series, run);
CREATE INDEX attempts_by_run ON attempts (run);
COMMIT;
