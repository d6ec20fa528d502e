// Package apply tests the apply engine against the fake Rancher, the real operator and emulated AWS.
package apply
