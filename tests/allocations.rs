//! A timed frame must not allocate in proportion to the scene.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use harness::asset::{Alpha, Cache, Library};
use harness::experiment::ExperimentFile;
use harness::render::{self, Renderer};
use harness::scene::{Player, Scene};

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Ordering::Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_during<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let before = ALLOCATED.load(Ordering::Relaxed);
    let result = work();
    (ALLOCATED.load(Ordering::Relaxed) - before, result)
}

#[test]
fn a_frame_of_100_000_instances_allocates_less_than_a_byte_for_each() {
    let text = "render.size = [64, 64]\ncamera.orbit = {}\n\
        groups.trees = { model = \"builtin:conifer\", count = 100000, impostor = {} }\n\
        groups.glass = { model = \"builtin:conifer\", count = 20, lod.fade = 0.1 }\n\
        groups.smoke = { model = \"builtin:grass\", count = 20 }\n\
        groups.bots = { model = \"builtin:bot\", count = 40, animation = { interpolate = true } }";
    let (experiment, mut library) =
        Library::open(&ExperimentFile::new("large.toml", text), Cache::default()).unwrap();
    let mut scene = Scene::new(&experiment.scene, &mut library).unwrap();
    for group in scene
        .groups
        .iter_mut()
        .filter(|group| group.model.rig.is_none() && group.instances.len() < 100)
    {
        let levels = &mut std::sync::Arc::make_mut(&mut group.model).levels;
        levels.iter_mut().for_each(|level| level.parts[0].material.alpha = Alpha::Blend);
    }
    let adapter =
        render::adapters().into_iter().next().expect("no adapter: `make setup` installs one");
    let mut renderer = Renderer::open(&adapter, 0).unwrap();
    let atlases: Vec<_> = scene.groups.iter().map(|group| renderer.bake(group).unwrap()).collect();
    let mut gpu_scene = renderer.upload(&scene, &atlases).unwrap();

    let (control, mut player) = bytes_during(|| Player::new(&scene));
    assert!(control > 1_000_000, "the counter must see a scene-sized allocation");
    for slot in 0..3 {
        let (update, list) = bytes_during(|| player.advance(&scene));
        let (draw, ()) = bytes_during(|| {
            renderer.submit(&mut gpu_scene, list, slot);
            renderer.wait().unwrap();
        });
        assert!(list.activity.levels.0.iter().sum::<u32>() > 50_000);
        assert!(update == 0 && draw < 100_000, "{update} and {draw} bytes");
    }
}
