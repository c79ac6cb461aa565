# shellcheck shell=bash disable=SC2154
# The parts of `scripts/bench speed`, each of which also runs alone. They need `make setup-node`,
# a release build of engines/bevy (or BEVY), and Python with flip-evaluator.

speed() {
  floor
  peers "$1"
  million
  image_error
  samples
  wall
  commands "$1"
}

# Runs harness with no output, and prints its seconds and the most memory that any of its processes took.
timed() {
  env time -o "$work/time" -f '%e %M' "$HARNESS" "$@" >"$work/log" 2>&1 || [ $? -le 3 ]
  tail -n 1 "$work/time" | awk '{ printf "%.2f s, %d MB", $1, $2 / 1000 }'
}

# Pixels alone are the sky and the ground. Triangles alone are the forest in a picture of 32×18.
floor() {
  local name small='render.size = [32, 18]' full='groups.trees.lod.level = 0' sifted="groups.trees.culling = 'aggressive'"
  timed run experiments/peers.toml --backend vulkan --out "$work/peers" --set 'trials={ count = 3, frames = 30 }' --set "variants=[
    { name = 'sky', groups.trees = false, terrain = false }, { name = 'ground', groups.trees = false },
    { name = 'lod-triangles', $small }, { name = 'lod' }, { name = 'full-triangles', $full, $small },
    { name = 'full', $full }, { name = 'aggressive', $full, $sifted }]" >/dev/null
  for name in sky ground lod-triangles lod full-triangles full aggressive; do
    printf '%-16s %8.0f triangles, %5.1f ms, of which update %.2f\n' $name \
      "$(figure $name triangles)" "$(figure $name frame_ms)" "$(figure $name update_ms)"
  done
}

figure() {
  cell "$work/peers" summary.csv "$@"
}

# The frame times of the variant OURS and of each engine's PEER, on the same driver.
versus() {
  local row=$1 ours=$2 peer=$3 pair
  for pair in vulkan/bevy gl/three; do
    echo "$(figure "$ours" frame_ms "${pair%/*}") $(figure "$peer-${pair#*/}" frame_ms)" |
      awk -v row="$row, ${pair%/*}" -v engine="${pair#*/}" '{ printf "%-40s %6.1f ms, %-5s %6.1f ms: %.2fx\n", row, $1, engine, $2, $2 / $1 }'
  done
}

# Ours is on Vulkan, where submitting shades nothing. Bevy's render world waits for the GPU, so it is left out.
cpu() {
  echo "$(figure "$1" update_ms vulkan) $(figure "$1" submit_ms vulkan) $(figure "$1-bevy" update_ms) $(figure "$1-three" update_ms) $(figure "$1-three" submit_ms)" |
    awk '{ ours = $1 + $2; printf "  CPU: %.3f ms; bevy, main world alone, %.3f ms: %.1fx; three %.3f ms: %.1fx\n", ours, $3, $3 / ours, $4 + $5, ($4 + $5) / ours }'
}

# Measures VARIANTS, a variant named PEER in each engine, and any further keys, on the study's scene.
contest() {
  local variants=$1 peers=$2 name keys engine
  shift 2
  while read -r name keys; do
    for engine in three bevy; do
      variants+=", { name = '$name-$engine', engine = '$engine', $keys }"
    done
  done <<<"$peers"
  "$HARNESS" run experiments/peers.toml --out "$work/peers" --set "variants=[$variants]" --set quality.every=10 \
    --set 'trials={ count = 3, frames = 16 }' --set render.duration=0.5 "$@" --engine three='node engines/three/worker.mjs' \
    --engine bevy="${BEVY:-engines/bevy/target/release/harness-bevy}" >"$work/log" 2>&1 || { cat "$work/log" && return 1; }
}

peers() {
  local best camera crowd
  best=$(sed -n 's/^groups.trees.impostor = //p' experiments/forest-best.toml)
  for camera in 'fixed fov=50' 'orbiting orbit={radius=85,height=24}'; do
    contest "{ name = 'full', groups.trees.lod.level = 0 },
      { name = 'aggressive', groups.trees = { lod.level = 0, culling = 'aggressive' } },
      { name = 'lod' }, { name = 'best', terrain.segments = 32, groups.trees.impostor = $best }" \
      $'full groups.trees.lod.level = 0\nlod seed = 1' --set "camera.${camera#* }"
    versus "Full detail, ${camera% *}" aggressive full frame_ms
    versus "  with plain culling" full full frame_ms
    cpu full
    versus "Mesh LOD's quality, ${camera% *}" best lod frame_ms
    echo "  errors: $(cell "$work/peers" quality.csv best flip_covered) against mesh LOD's $(cell "$work/peers" quality.csv lod flip_covered)"
  done
  crowd="groups.trees={ model = '$(realpath "$1")', spacing = 1.5, jitter = 0.3, scale = [1, 1], lod = false, animation.clip = 'Walk_Loop' }"
  for camera in 'fixed eye=[0,3,9]' 'orbiting orbit={radius=9,height=3}'; do
    contest "{ name = 'plain' }, { name = 'aggressive', groups.trees.culling = 'aggressive' }" 'plain seed = 1' \
      --set "$crowd" --set groups.trees.count=24 --set "camera.${camera#* }" --set 'camera.target=[0,1,0]'
    versus "24 mannequins, ${camera% *}" aggressive plain frame_ms
    versus "  with plain culling" plain plain frame_ms
    cpu plain
  done
}

million() {
  echo "A million trees: run $(timed run experiments/forest-million.toml --out "$work/million" --set trials.count=2)"
  for column in update_ms submit_ms; do
    cell "$work/million" summary.csv cards "$column"
  done | xargs | awk '{ printf "  CPU a frame: %.2f ms = %.2f + %.2f\n", $1 + $2, $1, $2 }'
  # With the camera on the sky, a run is little but placing, which it does in each of two workers, and raycasting.
  echo "  placed and raycast: $(timed run experiments/forest-million.toml --out "$work/million" --set 'variants=[{ name = "a" }]' \
    --set 'camera={ eye = [0, 900, 0], target = [0, 999, 1] }' --set 'trials={ count = 1, warmup = 0, frames = 1 }' --set 'render.size=[16,16]' \
    --set groups.trees.culling=true --set groups.trees.impostor=false)"
}

image_error() {
  cargo bench --locked --quiet --bench image_error -- results/forest/*/captures/vulkan/{full-mesh,mesh-lod,full-mesh/frame-0-background}.png
  python3 -m timeit -n 3 -r 3 -s 'import sys, glob, flip_evaluator as flip' \
    -s 'pair = [flip.load(glob.glob(f"results/forest/*/captures/vulkan/{name}.png")[0]) for name in ("full-mesh", "mesh-lod")]' \
    'flip.evaluate(*pair, "LDR", applyMagma=False)' | sed 's/^/  flip-evaluator: /'
}

# A real run's samples, repeated with some noise until there are a million.
samples() {
  local run
  timed run experiments/forest.toml --quick --backend vulkan --out "$work/samples" >/dev/null
  run=$(echo "$work"/samples/results/*/*)
  zcat "$run/samples.jsonl.gz" | awk '{ lines[NR] = $0 } END { for (at = 0; at < 1e6; at++) {
    line = lines[int(at * NR / 1e6) + 1]; match(line, /"submit_ns":[0-9]+/)
    print substr(line, 1, RSTART + 11) int(1e5 + 8e5 * rand()) substr(line, RSTART + RLENGTH) } }' | gzip >"$work/many.gz"
  mv "$work/many.gz" "$run/samples.jsonl.gz"
  rm "$run/derived.json" "$work/samples/manifest.toml"
  sed -i "s/.*  samples.jsonl.gz/$(cd "$run" && sha256sum samples.jsonl.gz)/" "$run/SHA256SUMS"
  echo "A report on a million samples: $(timed report --out "$work/samples")"
}

wall() {
  local seconds
  seconds=$(timed run experiments/forest.toml --out "$work/wall")
  zcat "$work"/wall/results/*/*/samples.jsonl.gz | grep -oE '"(update|submit|wait)_ns":[0-9]+' |
    awk -F: -v run="${seconds%% *}" '{ sum += $2 / 1e9 } END { printf "The forest study: %.0f s, %.2f times its frames\n", run, run / sum }'
}

# Small is the file that `init` writes. Large has ten times its instances.
commands() {
  local lab=$work/commands model file count times
  model=$(realpath "$1")
  echo "adapters: $(timed adapters)"
  echo "init: $(timed init "$lab"); for a character, $(timed init "$lab" --model "$model")"
  echo "inspect: $(timed inspect "$model")"
  echo "lod --bones: $(timed lod "$model" --bones --ratios 0.5,0.2 -o "$work/lod.glb")"
  echo "check-worker: $(timed check-worker node engines/three/example-worker.mjs)"
  file=$lab/experiments/trees.toml
  for times in 1 10; do
    count=(--set "groups.trees.count=$((576 * times))" --set terrain.size=$((200 * times)))
    echo "With $((576 * times)) trees:"
    echo "  preview: $(timed preview "$file" --out "$lab/$times" "${count[@]}")"
    echo "  export: $(timed export "$file" --variant impostors -o "$lab/export" "${count[@]}")"
    echo "  run --quick: $(timed run "$file" --quick --out "$lab/$times" "${count[@]}")"
    echo "  report --force: $(timed report --force --out "$lab/$times")"
    echo "  pack: $(timed pack trees --out "$lab/$times" -o "$lab/$times.zip")"
    echo "  verify: $(timed verify "$lab/$times.zip"); with --replay, $(timed verify "$lab/$times.zip" --replay)"
    echo "  gate --quick: $(timed gate "$file" --against "$HARNESS" --quick --out "$lab/$times" "${count[@]}")"
  done
  echo "run --quick, with ten times the pixels: $(timed run "$file" --quick --out "$lab/pixels" --set 'render.size=[3036,1708]')"
}
