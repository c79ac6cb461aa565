// Draws what `harness export` wrote, with three.js's WebGLRenderer:
//
//   const forest = await loadExport("forest/");
//   scene.add(forest.object, ...forest.lights);
//   forest.update(camera, seconds); // before each frame
//
// It culls, switches levels, and draws impostors and clips. Fades, wind and ground colour are left to you.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";

/**
 * @typedef {{ node: string | null, is_card: boolean, distance: number, screen_height: number | null }} Level
 * @typedef {{ model: string, instances: string, atlas: string | null, height: number, middle: number,
 *   switches_by: string, hysteresis: number, is_skinned: boolean, culling: boolean,
 *   radius: number, placements: string, levels: Level[] }} Group
 * @typedef {{ layout: string, colors: string, shapes: string | null, columns: number, rows: number,
 *   cell: number, blend: boolean, depth: boolean, filter: boolean, center: number[], radius: number,
 *   model_from_card: number[], texels_per_unit: number,
 *   outlines: number[][][], views: { cell_from_model: number[][] }[] }} Atlas
 * @typedef {{ to_sun: number[], ground: string | null, groups: Group[], features: string[], near: number,
 *   cameras: { eye: number[], target: number[], fov: number }[], render: { size: number[] } }} Layout
 * @typedef {(name: string) => string} Locate
 * @typedef {{ data: Uint8Array, width: number, height: number }} Picture RGBA, row by row.
 */

export const SUNLIGHT = new THREE.Color(1, 0.95, 0.85);
export const SKYLIGHT = new THREE.Color(0.42, 0.47, 0.55);
export const GROUNDLIGHT = new THREE.Color(0.22, 0.2, 0.16);

/** Replace `lambert` to give the meshes another material. */
export const materials = {
  /** @type {(parameters: THREE.MeshLambertMaterialParameters) => THREE.Material} */
  lambert: (parameters) => new THREE.MeshLambertMaterial(parameters),
};

/** @param {string} folder The export's URL, with a slash at its end. */
export async function loadExport(folder) {
  /** @type {Locate} */
  const locate = (name) => folder + encodeURIComponent(name);
  /** @type {Layout} */
  const layout = await (await fetch(locate("scene.json"))).json();
  const sun = new THREE.DirectionalLight(SUNLIGHT, Math.PI);
  sun.position.fromArray(layout.to_sun);
  const sky = new THREE.HemisphereLight(SKYLIGHT, GROUNDLIGHT, Math.PI);

  const instances = new THREE.Group();
  const object = new THREE.Group().add(instances);
  if (layout.ground) {
    const parts = meshesOf((await loadModel(locate(layout.ground))).scene);
    // Instances hide much of it, so it is drawn after them.
    const ground = parts.map((part) => new THREE.Mesh(part.geometry, matte(part)));
    object.add(...ground.map((mesh) => Object.assign(mesh, { renderOrder: 100 })));
  }
  const groups = await Promise.all(
    layout.groups.map((group) => addGroup(instances, group, locate, sun.position)),
  );
  return {
    layout,
    object,
    instances,
    lights: [sun, sky],
    /** @param {THREE.PerspectiveCamera} camera */
    update: (camera, seconds = 0) => groups.forEach((group) => group.update(camera, seconds)),
    /** Forgets the levels that hysteresis holds on to. */
    rewind: () => groups.forEach((group) => group.rewind()),
  };
}

/** @param {string} url */
function loadModel(url) {
  return new GLTFLoader().loadAsync(url);
}

/** @param {THREE.Object3D | undefined} root */
function meshesOf(root) {
  return /** @type {THREE.Mesh[]} */ (root?.getObjectsByProperty("isMesh", true) ?? []);
}

/**
 * The Lambert material that the variant was measured with.
 * @param {THREE.Mesh} mesh
 */
function matte({ material, geometry }) {
  if (material instanceof THREE.MeshStandardMaterial || material instanceof THREE.MeshBasicMaterial)
    replaceMips(material, geometry);
  if (!(material instanceof THREE.MeshStandardMaterial)) return material;
  const { map, side, alphaTest, transparent, depthWrite } = material;
  const kept = { map, side, alphaTest, transparent, depthWrite };
  // Two passes would put the backs of all instances behind the fronts of all.
  return materials.lambert({ ...kept, vertexColors: true, forceSinglePass: true });
}

/**
 * Returns what deals the group's instances out to its levels.
 * @param {THREE.Group} parent
 * @param {Group} group
 * @param {Locate} locate
 * @param {THREE.Vector3} toSun
 */
async function addGroup(parent, group, locate, toSun) {
  const files = [group.model, group.instances].map((name) => loadModel(locate(name)));
  const [model, instanced] = await Promise.all(files);
  const instances = instancesOf(
    group,
    /** @type {THREE.InstancedMesh} */ (meshesOf(instanced.scene)[0]),
  );
  const card = group.atlas ? await loadCard(group.atlas, locate, toSun) : null;
  const pose = group.is_skinned ? await addBodies(parent, group, model, instances, locate) : null;
  const levels = group.levels.map(({ node, is_card }, level) => {
    const matrices = new THREE.InstancedBufferAttribute(
      new Float32Array(instances.length * 16),
      16,
    );
    const own = node && !pose ? meshesOf(model.scene.getObjectByName(node)) : [];
    const meshes = (is_card && card ? [card] : own).map((part) => {
      const mesh = new THREE.InstancedMesh(part.geometry, matte(part), instances.length);
      const renderOrder = [mesh.material].flat()[0].transparent ? -level : level;
      return Object.assign(mesh, { instanceMatrix: matrices, frustumCulled: false, renderOrder });
    });
    meshes.forEach((mesh) => parent.add(mesh));
    const isBlended = meshes.some(({ material }) => [material].flat()[0].transparent);
    return { matrices, meshes, isBlended, count: 0 };
  });

  const byDistance = group.switches_by === "distance";
  const starts = group.levels
    .slice(1)
    .map((level) => (byDistance ? level.distance : 1 / Number(level.screen_height)));
  /** @param {number} remoteness */
  const passed = (remoteness) => starts.reduce((sum, start) => sum + +(remoteness >= start), 0);
  const [eye, frustum, clipFromWorld] = [
    new THREE.Vector3(),
    new THREE.Frustum(),
    new THREE.Matrix4(),
  ];
  const order = [...instances];
  const hasBlended = levels.some((level) => level.isBlended);
  const update = (/** @type {THREE.PerspectiveCamera} */ camera, /** @type {number} */ seconds) => {
    camera.getWorldPosition(eye);
    frustum.setFromProjectionMatrix(
      clipFromWorld.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse),
      camera.coordinateSystem,
    );
    const span = 2 * Math.tan(THREE.MathUtils.degToRad(camera.fov) / 2);
    for (const instance of instances) {
      const { middle, height, sphere } = instance;
      instance.distance = middle.distanceTo(eye);
      const remoteness = byDistance
        ? Math.hypot(middle.x - eye.x, middle.z - eye.z)
        : (instance.distance * span) / height;
      const kept = Math.min(instance.level, passed(remoteness * group.hysteresis));
      instance.level = Math.max(kept, passed(remoteness));
      instance.isSeen = !group.culling || frustum.intersectsSphere(sphere);
    }
    pose?.(seconds);
    // From near to far, so that hidden pixels are not shaded.
    order.sort((a, b) => a.distance - b.distance);
    levels.forEach((level) => (level.count = 0));
    const add = (/** @type {(typeof order)[0]} */ { matrix, level, isSeen }) => {
      if (isSeen) matrix.toArray(levels[level].matrices.array, 16 * levels[level].count++);
    };
    for (const instance of order) if (!levels[instance.level].isBlended) add(instance);
    // What is blended must go the other way.
    for (let at = hasBlended ? order.length : 0; at-- > 0;) {
      if (levels[order[at].level].isBlended) add(order[at]);
    }
    for (const { matrices, meshes, count } of levels) {
      matrices.needsUpdate = true;
      meshes.forEach((mesh) => Object.assign(mesh, { count, visible: count > 0 }));
    }
  };
  return { update, rewind: () => instances.forEach((instance) => (instance.level = 0)) };
}

/**
 * @param {Group} group
 * @param {THREE.InstancedMesh} placed
 */
function instancesOf(group, placed) {
  const judges = placed.geometry.getAttribute("_SWITCHES_AT");
  // A clip can take a body well past its rest pose.
  const radius = group.radius * (group.is_skinned ? 2 : 1);
  return Array.from({ length: placed.count }, (_, index) => {
    const matrix = new THREE.Matrix4().fromArray(placed.instanceMatrix.array, 16 * index);
    const sphere = new THREE.Sphere(new THREE.Vector3(0, group.middle, 0), radius).applyMatrix4(
      matrix,
    );
    const scale = judges ? judges.getW(index) : matrix.getMaxScaleOnAxis();
    const middle = new THREE.Vector3().setFromMatrixPosition(matrix);
    if (judges) middle.fromBufferAttribute(judges, index);
    middle.y += group.middle * scale;
    return {
      matrix,
      sphere,
      middle,
      height: group.height * scale,
      level: 0,
      distance: 0,
      isSeen: true,
    };
  });
}

/**
 * Gives each instance a skeleton of its own, and returns what poses those that are seen.
 * @param {THREE.Group} parent
 * @param {Group} group
 * @param {import("three/addons/loaders/GLTFLoader.js").GLTF} model
 * @param {ReturnType<typeof instancesOf>} instances
 * @param {Locate} locate
 */
async function addBodies(parent, group, { scene, animations }, instances, locate) {
  meshesOf(scene).forEach((mesh) =>
    Object.assign(mesh, { material: matte(mesh), frustumCulled: false }),
  );
  const rows = (await (await fetch(locate(group.placements))).text()).trim().split("\n").slice(1);
  const bodies = instances.map((instance, index) => {
    const [clip, start, speed] = rows[index].split(",").slice(5).map(Number);
    const body = clone(scene);
    body.applyMatrix4(instance.matrix);
    const mixer = new THREE.AnimationMixer(body);
    mixer.clipAction(animations[clip]).play();
    const levels = group.levels.map(({ node, is_card }) =>
      node && !is_card ? body.getObjectByName(node) : undefined,
    );
    return { instance, body, mixer, levels, start, speed };
  });
  return (/** @type {number} */ seconds) => {
    for (const { instance, body, mixer, levels, start, speed } of bodies) {
      // Out of the scene, its joints cost nothing.
      if (!instance.isSeen || !levels[instance.level]) {
        body.removeFromParent();
        continue;
      }
      if (!body.parent) parent.add(body);
      levels.forEach((node, level) => node && (node.visible = level === instance.level));
      mixer.setTime(start + speed * seconds);
    }
  };
}

/**
 * @param {string} name
 * @param {Locate} locate
 * @param {THREE.Vector3} toSun
 */
async function loadCard(name, locate, toSun) {
  /** @type {Atlas} */
  const atlas = await (await fetch(locate(name))).json();
  const [colorViews, shapeViews] = await Promise.all([
    loadViews(locate(atlas.colors), atlas),
    atlas.shapes ? loadViews(locate(atlas.shapes), atlas) : null,
  ]);
  const colors = layered(
    colorViews.map((view) => colorMips(view, 0.5)),
    atlas,
  );
  colors.colorSpace = THREE.SRGBColorSpace;
  const shapeMips = shapeViews?.map((view, at) => mipsOf(view, alphasOf(colorViews[at]), 1));
  const shapes = shapeMips ? layered(shapeMips, atlas) : colors;
  const rows = new Float32Array(atlas.views.flatMap((view) => view.cell_from_model).flat());
  const cells = new THREE.DataTexture(
    rows,
    3,
    atlas.views.length,
    THREE.RGBAFormat,
    THREE.FloatType,
  );
  cells.needsUpdate = true;

  const corners = atlas.outlines[0].length;
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(3 * corners), 3));
  geometry.setIndex([...Array(corners - 2).keys()].flatMap((at) => [0, at + 1, at + 2]));
  const values = {
    colors,
    shapes,
    cells,
    outlines: atlas.outlines.flat(2),
    center: atlas.center,
    radius: atlas.radius,
    grid: [atlas.columns, atlas.rows],
    toSun,
    modelFromCard: new THREE.Matrix3().fromArray(atlas.model_from_card),
    cardFromModel: new THREE.Matrix3().fromArray(atlas.model_from_card).invert(),
    texelsPerUnit: atlas.texels_per_unit,
    viewport: new THREE.Vector4(),
    lights: [SUNLIGHT, SKYLIGHT, GROUNDLIGHT],
  };
  const material = new THREE.ShaderMaterial({
    uniforms: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }])),
    defines: {
      CORNERS: corners,
      BANDS: atlas.outlines.length,
      VIEWS: atlas.blend ? 3 : 1,
      OCTAHEDRAL: atlas.layout !== "azimuth",
      UPPER_HALF: atlas.layout === "hemi-octahedral",
      DEEP: atlas.depth,
    },
    vertexShader: SHARED + VERTEX,
    fragmentShader: SHARED + FRAGMENT,
  });
  material.onBeforeRender = (renderer) => void renderer.getCurrentViewport(values.viewport);
  return new THREE.Mesh(geometry, material);
}

/**
 * Cuts a sheet into its views.
 * @param {string} url
 * @param {Atlas} atlas
 */
async function loadViews(url, { views, columns, cell }) {
  const loader = new THREE.ImageBitmapLoader();
  const sheet = readPicture(await loader.loadAsync(url));
  return views.map((_, view) => {
    const [left, top] = [(view % columns) * cell, Math.floor(view / columns) * cell];
    const data = new Uint8Array(4 * cell * cell);
    for (let row = 0; row < cell; row++) {
      const start = 4 * ((top + row) * sheet.width + left);
      data.set(sheet.data.subarray(start, start + 4 * cell), 4 * cell * row);
    }
    return { data, width: cell, height: cell };
  });
}

/**
 * Each view is a layer of an array, so no mip can bleed into its neighbour.
 * @param {Picture[][]} views The mips of each.
 * @param {Atlas} atlas
 */
function layered(views, { cell, filter, layout }) {
  const mipmaps = views[0].map(({ data: { length }, width, height }, level) => {
    const data = new Uint8Array(length * views.length);
    views.forEach((mips, view) => data.set(mips[level].data, length * view));
    return { data, width, height };
  });
  // Despite its name it takes plain RGBA, and no other array texture takes mips.
  const format = /** @type {any} */ (THREE.RGBAFormat);
  const texture = new THREE.CompressedArrayTexture(mipmaps, cell, cell, views.length, format);
  texture.magFilter = filter ? THREE.LinearFilter : THREE.NearestFilter;
  if (!filter) texture.minFilter = THREE.NearestMipmapNearestFilter;
  else if (layout !== "azimuth") texture.minFilter = THREE.LinearMipmapNearestFilter;
  texture.needsUpdate = true;
  return texture;
}

/** @type {WeakMap<THREE.Texture, THREE.DataTexture>} */
const replacements = new WeakMap();

/**
 * A browser's mips thin a mask out with distance. This gives a see-through material those that it
 * was measured with. Its sampler stays, and if that has no mips, it gets none.
 * @param {THREE.MeshStandardMaterial | THREE.MeshBasicMaterial} material
 * @param {THREE.BufferGeometry} geometry
 */
function replaceMips(material, geometry) {
  const { map, alphaTest, transparent } = material;
  if (!map?.generateMipmaps || !(alphaTest > 0 || transparent)) return;
  let texture = replacements.get(map);
  if (!texture) {
    const picture = readPicture(/** @type {ImageBitmap} */ (map.image));
    const mipmaps = colorMips(picture, alphaTest / opacityOf(geometry));
    const { wrapS, wrapT, magFilter, minFilter, colorSpace } = map;
    texture = new THREE.DataTexture(picture.data, picture.width, picture.height);
    Object.assign(texture, { mipmaps, wrapS, wrapT, magFilter, minFilter, colorSpace });
    texture.needsUpdate = true;
    replacements.set(map, texture);
  }
  material.map = texture;
}

/**
 * The alpha of a material's factor, which an export has in its vertex colours.
 * @param {THREE.BufferGeometry} geometry
 */
function opacityOf({ attributes: { color } }) {
  if (color?.itemSize !== 4) return 1;
  let most = 0.01;
  for (let at = 0; at < color.count; at++) most = Math.max(most, color.getW(at));
  return most;
}

/** @type {WebGL2RenderingContext | null} */
let reader = null;

/**
 * Through WebGL, since a 2D canvas multiplies colours by alpha and so loses those of clear texels.
 * @param {ImageBitmap} image
 * @returns {Picture}
 */
function readPicture(image) {
  const gl = (reader ??= document.createElement("canvas").getContext("webgl2"));
  if (!gl) throw new Error("this browser has no WebGL 2");
  const { width, height } = image;
  const [texture, framebuffer] = [gl.createTexture(), gl.createFramebuffer()];
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  const data = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
  gl.deleteFramebuffer(framebuffer);
  gl.deleteTexture(texture);
  return { data, width, height };
}

/** @param {Picture} picture */
function alphasOf({ data }) {
  return new Float32Array(data.length / 4).map((_, at) => data[4 * at + 3] / 255);
}

/**
 * Mips that keep the share of texels that reach `cutoff` (Castaño, "Computing Alpha Mipmaps").
 * @param {Picture} picture In sRGB.
 * @param {number} cutoff Zero if nothing is cut out.
 */
function colorMips(picture, cutoff) {
  const full = alphasOf(picture);
  const share = full.reduce((sum, alpha) => sum + +(alpha >= Math.fround(cutoff)), 0) / full.length;
  return mipsOf(picture, full, 2.2).map(({ data, width, height, alphas }, level) => {
    if (level > 0) {
      const isMask = cutoff > 0 && share > 0;
      const bytes = isMask ? covering(alphas, cutoff, share) : alphas.map(toByte);
      bytes.forEach((byte, at) => (data[4 * at + 3] = Math.max(byte, +(alphas[at] > 0))));
    }
    return { data, width, height };
  });
}

/** @param {number} value */
function toByte(value) {
  return Math.min(Math.round(value * 255), 255);
}

/**
 * Scales `alphas`, by as little as it takes, so that `share` of them reach `cutoff`.
 * @param {Float32Array} alphas
 * @param {number} cutoff
 * @param {number} share
 */
function covering(alphas, cutoff, share) {
  // Fine patterns leave many texels with the same alpha, and a test could only take all or none.
  const varied = alphas.map((alpha, at) => alpha * (1 + 0.05 * ((at * 0.618034) % 1)));
  const passing = Math.max(Math.round(share * varied.length), 1);
  const ranked = varied.slice().sort().reverse();
  const faintest = Math.max(ranked[passing - 1], 1e-30);
  const gain = Math.max(Math.min(cutoff / (ranked[passing] ?? 0), 1), cutoff / faintest);
  // Rounding must not move a texel across the cutoff.
  const edge = Math.ceil(cutoff * 255);
  return varied.map((alpha) => {
    const byte = toByte(alpha * gain);
    return alpha >= faintest ? Math.max(byte, edge) : Math.min(byte, edge - 1);
  });
}

/**
 * Every size down to one texel, with texels weighted by `alphas`. A clear texel takes the values
 * around it, since filtering blends it in.
 * @param {Picture} picture
 * @param {Float32Array} alphas
 * @param {number} gamma Of its bytes.
 */
function mipsOf(picture, alphas, gamma) {
  const linear = new Float32Array(256).map((_, byte) => (byte / 255) ** gamma);
  const mips = [{ ...picture, alphas }];
  let valueAt = (/** @type {number} */ at) => linear[picture.data[at]];
  while (mips[mips.length - 1].alphas.length > 1) {
    const { values, ...half } = halved(mips[mips.length - 1], valueAt);
    const data = new Uint8Array(values.map((value) => toByte(value ** (1 / gamma))));
    mips.push({ ...half, data });
    valueAt = (at) => values[at];
  }
  // The export has filled the first.
  for (let level = mips.length - 2; level > 0; level--) {
    const [finer, coarser] = [mips[level], mips[level + 1]];
    finer.alphas.forEach((alpha, at) => {
      if (alpha > 0) return;
      const from = 4 * inHalf(at, finer.width, coarser);
      finer.data.set(coarser.data.subarray(from, from + 4), 4 * at);
    });
  }
  return mips;
}

/**
 * @param {{ width: number, height: number, alphas: Float32Array }} mip
 * @param {(at: number) => number} valueAt Its linear values, four to a texel.
 */
function halved(mip, valueAt) {
  const size = { width: Math.max(mip.width >> 1, 1), height: Math.max(mip.height >> 1, 1) };
  const count = size.width * size.height;
  const [weights, areas] = [new Float32Array(count), new Uint8Array(count)];
  const sums = new Float32Array(4 * count);
  mip.alphas.forEach((alpha, at) => {
    const to = inHalf(at, mip.width, size);
    areas[to]++;
    weights[to] += alpha;
    for (let channel = 0; channel < 4; channel++) {
      sums[4 * to + channel] += valueAt(4 * at + channel) * alpha;
    }
  });
  return {
    ...size,
    alphas: weights.map((weight, at) => weight / areas[at]),
    values: sums.map((sum, at) => sum / (weights[at >> 2] || 1)),
  };
}

/**
 * Where a texel falls in the next mip. An odd side's last texel takes three.
 * @param {number} at
 * @param {number} width
 * @param {{ width: number, height: number }} half
 */
function inHalf(at, width, half) {
  const row = Math.min((at / width) >> 1, half.height - 1);
  return row * half.width + Math.min((at % width) >> 1, half.width - 1);
}

const SHARED = /* glsl */ `
  varying vec4 rays[VIEWS];
  varying vec4 clip;
  flat varying vec3 views, weights, sunInModel;
  flat varying float mip;
`;

const VERTEX = /* glsl */ `
  uniform vec2 grid, outlines[BANDS * CORNERS];
  uniform sampler2D cells;
  uniform vec3 center, toSun;
  uniform mat3 modelFromCard, cardFromModel;
  uniform float radius, texelsPerUnit;
  uniform vec4 viewport;

  mat3x4 cell(int view) {
    return mat3x4(texelFetch(cells, ivec2(0, view), 0), texelFetch(cells, ivec2(1, view), 0), texelFetch(cells, ivec2(2, view), 0));
  }

  // Sets the nearest views, and how much each counts.
  void choose(vec3 way) {
  #ifdef OCTAHEDRAL
    #ifdef UPPER_HALF
      vec2 level = way.xz / (abs(way.x) + max(way.y, 0.0) + abs(way.z) + 1e-20);
      vec2 unit = vec2(level.x + level.y, level.x - level.y);
    #else
      vec2 level = way.xz / (abs(way.x) + abs(way.y) + abs(way.z));
      vec2 unit = way.y < 0.0 ? (1.0 - abs(level.yx)) * (step(0.0, level) * 2.0 - 1.0) : level;
    #endif
    vec2 at = clamp(unit * 0.5 + 0.5, 0.0, 1.0) * (grid - 1.0);
    vec2 square = min(floor(at), grid - 2.0), quadrant = square + 1.0 - grid / 2.0;
    #ifdef UPPER_HALF
      float mirrored = float(quadrant.x * quadrant.y < 0.0);
    #else
      float mirrored = float(quadrant.x * quadrant.y >= 0.0);
    #endif
    vec2 within = abs(at - square - vec2(mirrored, 0.0)), columns = square.x + vec2(mirrored, 1.0 - mirrored);
    views = square.y * grid.x + vec3(columns.x, within.x > within.y ? columns.y : columns.x + grid.x, columns.y + grid.x);
    weights = vec3(1.0 - max(within.x, within.y), abs(within.x - within.y), min(within.x, within.y));
    #ifdef UPPER_HALF
      float nearest = round(at.y) * grid.x + round(at.x);
    #else
      float nearest = weights.z > max(weights.x, weights.y) ? views.z : weights.y > weights.x ? views.y : views.x;
    #endif
  #else
    float turn = (atan(way.x, way.z) / 6.2831853 + 1.0) * grid.x;
    views = floor(mod(floor(turn) + vec3(0.5, 1.5, 0.5), grid.x));
    weights = vec3(1.0 - fract(turn), fract(turn), 0.0);
    float nearest = floor(mod(round(turn) + 0.5, grid.x));
  #endif
    if (VIEWS == 1) {
      views = vec3(nearest);
      weights = vec3(1.0, 0.0, 0.0);
    }
  }

  void main() {
    mat4 worldFromModel = modelMatrix * instanceMatrix, modelFromWorld = inverse(worldFromModel);
    mat4 clipFromModel = projectionMatrix * viewMatrix * worldFromModel;
    vec3 eye = cardFromModel * ((modelFromWorld * vec4(cameraPosition, 1.0)).xyz - center), outwards = normalize(eye);
    vec3 right = normalize(vec3(outwards.z + 1e-9, 0.0, -outwards.x));
    choose(outwards);
    sunInModel = normalize(mat3(modelFromWorld) * toSun);
  #ifdef OCTAHEDRAL
    int band = min(int((asin(outwards.y) / 3.1415927 + 0.5) * float(BANDS)), BANDS - 1);
    vec2 corner = outlines[band * CORNERS + gl_VertexID] * (1.0 + 0.5 * min(radius / length(eye), 1.0));
    vec3 onCard = right * corner.x + cross(outwards, right) * corner.y;
    vec3 offset = modelFromCard * onCard, ray = modelFromCard * (eye - onCard) / length(eye);
    float along = 0.0;
    for (int at = 0; at < VIEWS; at++) {
      mat3x4 rows = cell(int(views[at]));
      vec3 start = vec4(center + offset, 1.0) * rows, way = vec4(ray, 0.0) * rows;
      float rise = max(way.z, 0.1 / radius), own = (0.5 - start.z) / rise;
      rays[at] = vec4(start.xy + way.xy * own, way.xy / rise);
      along += own * weights[at];
    }
    float pixels = projectionMatrix[1][1] * viewport.w / 2.0 * length(worldFromModel[1].xyz) / (clipFromModel * vec4(center, 1.0)).w;
    // Sharper than one texel a pixel, since the mesh is not filtered either.
    mip = log2(texelsPerUnit / max(pixels, 1e-20)) - 1.0;
    clip = vec4((clipFromModel * vec4(center + offset + ray * along, 1.0)).zw, (clipFromModel * vec4(ray * 2.0 * radius, 0.0)).zw);
  #else
    vec2 corner = outlines[gl_VertexID];
    vec3 offset = modelFromCard * (right * corner.x + vec3(0.0, corner.y, 0.0));
    for (int at = 0; at < VIEWS; at++) rays[at] = vec4((vec4(center + modelFromCard * vec3(corner, 0.0), 1.0) * cell(0)).xy, 0.0, 0.0);
  #endif
    gl_Position = clipFromModel * vec4(center + offset, 1.0);
  }
`;

const FRAGMENT = /* glsl */ `
  uniform sampler2DArray colors, shapes;
  uniform vec3 lights[3];

  vec4 look(sampler2DArray layers, int at, vec2 uv) {
  #ifdef OCTAHEDRAL
    return textureLod(layers, vec3(uv, views[at]), mip);
  #else
    return texture(layers, vec3(uv, views[at]));
  #endif
  }

  void main() {
    vec4 color = vec4(0.0), shape = vec4(0.0);
    for (int at = 0; at < VIEWS; at++) {
      vec2 uv = rays[at].xy;
    #ifdef DEEP
      uv += rays[at].zw * (look(shapes, at, uv).w - 0.5);
    #endif
      color += look(colors, at, uv) * weights[at];
    #ifdef OCTAHEDRAL
      shape += look(shapes, at, uv) * weights[at];
    #endif
    }
    if (color.a < 0.5) discard;
  #ifdef DEEP
    vec2 met = clip.xy + clip.zw * (shape.w - 0.5);
    gl_FragDepth = met.x / met.y * 0.5 + 0.5;
  #endif
  #ifdef OCTAHEDRAL
    vec3 normal = shape.xyz * 2.0 - 1.0;
    color.rgb *= mix(lights[2], lights[1], normal.y * 0.5 + 0.5) + lights[0] * max(dot(normal, sunInModel), 0.0);
  #endif
    gl_FragColor = vec4(color.rgb, 1.0);
    #include <colorspace_fragment>
  }
`;
