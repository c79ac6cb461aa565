// The game: a flight through a belt of rocks. It knows nothing of harness.

import * as THREE from "three";

const ROCK_COLOR = 0x9a8a78;

/** @param {{ rocks?: number, detail?: number }} settings */
export function createBelt({ rocks = 300, detail = 2 }) {
  const geometry = new THREE.IcosahedronGeometry(1, detail);
  const material = new THREE.MeshLambertMaterial({ color: ROCK_COLOR, flatShading: true });
  const belt = new THREE.InstancedMesh(geometry, material, rocks);
  belt.frustumCulled = false;
  const sun = new THREE.DirectionalLight(0xfff2e0, 3);
  sun.position.set(3, 2, 1);
  const scene = new THREE.Scene().add(belt, sun, new THREE.AmbientLight(0x405070));
  scene.background = new THREE.Color(0x060814);
  const camera = new THREE.PerspectiveCamera(60, 16 / 9, 0.1, 200);

  THREE.MathUtils.seededRandom(1);
  const random = () => THREE.MathUtils.seededRandom() * 2 - 1;
  const places = Array.from({ length: rocks }, () => ({
    at: new THREE.Vector3(25 * random(), 8 * random(), 40 * random() - 45),
    size: 0.9 + 0.6 * random(),
    spin: random(),
  }));
  const rock = new THREE.Object3D();
  /** @param {number} seconds */
  function update(seconds) {
    camera.position.z = -4 * (seconds % 10);
    places.forEach(({ at, size, spin }, index) => {
      rock.position.copy(at);
      rock.scale.set(size, 0.7 * size, size);
      rock.rotation.set(index + spin * seconds, index, 0);
      rock.updateMatrix();
      belt.setMatrixAt(index, rock.matrix);
    });
    belt.instanceMatrix.needsUpdate = true;
  }
  return { scene, camera, update };
}
