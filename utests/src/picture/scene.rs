//! The picture of `cruller.cl`, computed on the host.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
struct Vector([f32; 3]);

const LIGHT: Vector = Vector([-0.48, 0.8, -0.36]);

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f32> for Vector {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0.map(|value| value * factor))
    }
}

impl Vector {
    fn dot(self, other: Self) -> f32 {
        self.0.iter().zip(other.0).map(|(a, b)| a * b).sum()
    }

    fn normalized(self) -> Self {
        self * self.dot(self).sqrt().recip()
    }

    fn mix(self, other: Self, share: f32) -> Self {
        self + (other - self) * share
    }
}

fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// At most the distance to the pastry, and the height of the ridge there.
fn pastry(Vector([x, y, z]): Vector) -> (f32, f32) {
    let times = |(a, b): (f32, f32), (c, d): (f32, f32)| (a * c - b * d, a * d + b * c);
    let square = |number| times(number, number);
    let radius = (x * x + z * z + 1e-6).sqrt();
    let (outward, upward) = (radius - 1.0, y - 0.47);
    let thickness = (outward * outward + upward * upward + 1e-6).sqrt();
    let (ring, tube) = ((x / radius, z / radius), (outward / thickness, upward / thickness));
    let (cosine, _) = times(square(square(square(ring))), square(times(square(tube), tube)));
    let ridge = (cosine * 0.5 + 0.52).max(0.0).sqrt();
    ((thickness - 0.37 - 0.13 * ridge) * 0.6, ridge)
}

fn shadow(point: Vector) -> f32 {
    let (mut light, mut t) = (1f32, 0.06);
    for _ in 0..14 {
        let (gap, _) = pastry(point + LIGHT * t);
        light = light.min(9.0 * gap / t);
        t += gap.clamp(0.04, 0.3);
    }
    smoothstep(0.0, 1.0, light)
}

fn shade_pastry(point: Vector, ray: Vector) -> Vector {
    let (gap, ridge) = pastry(point);
    let steps = [[0.004, 0.0, 0.0], [0.0, 0.004, 0.0], [0.0, 0.0, 0.004]];
    let normal = Vector(steps.map(|step| pastry(point + Vector(step)).0 - gap)).normalized();
    let sun = shadow(point + normal * 0.02);
    let gloss = normal.dot((LIGHT - ray).normalized()).max(0.0).powi(64);
    let crust = Vector([0.95, 0.66, 0.26]).mix(Vector([0.62, 0.24, 0.04]), ridge * ridge * 0.9);
    let sky = (0.3 + 0.14 * normal.0[1]) * (0.45 + 0.55 * ridge);
    crust * (sky + 0.85 * sun * normal.dot(LIGHT).max(0.0)) + Vector([0.55 * sun * gloss; 3])
}

fn shade_table(point: Vector) -> Vector {
    let radius = point.0[0].hypot(point.0[2]);
    let cloth = Vector([0.03, 0.16, 0.2]) * (0.6 + 0.06 * radius * radius).recip();
    let band = smoothstep(0.03, 0.05, (radius - 1.92).abs());
    let plate = Vector([0.06, 0.25, 0.45]).mix(Vector([0.86, 0.85, 0.82]), band);
    let colour = plate.mix(cloth * smoothstep(1.8, 2.4, radius), smoothstep(2.08, 2.11, radius));
    if radius > 2.6 {
        return colour;
    }
    colour * (0.45 + 0.55 * shadow(point)) * (0.5 + 0.5 * smoothstep(-0.1, 0.35, pastry(point).0))
}

pub fn pixel([x, y]: [usize; 2], [width, height]: [usize; 2]) -> [u8; 4] {
    let [x, y, width, height] = [x, y, width, height].map(|value| value as f32);
    let (u, v) = ((x - 0.5 * width) / height, (0.5 * height - y) / height);
    let (eye, ray) = (Vector([0.0, 3.9, -4.9]), Vector([u, 0.8 * v - 1.05, 0.6 * v + 1.4]).normalized());
    let (mut t, table) = ((1.0 - eye.0[1]) / ray.0[1], -eye.0[1] / ray.0[1]);
    for _ in 0..80 {
        let (gap, _) = pastry(eye + ray * t);
        if t >= table || gap < 0.001 {
            break;
        }
        t += gap;
    }
    let colour = if t < table { shade_pastry(eye + ray * t, ray) } else { shade_table(eye + ray * table) };
    let [red, green, blue] = colour.0.map(|value| (value.sqrt() * 255.0).round() as u8);
    [red, green, blue, 255]
}
