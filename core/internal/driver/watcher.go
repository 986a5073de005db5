package driver

import (
	"slices"

	"github.com/wf/wf/core/record"
)

// watcher hears whenever a process lets a run go, because that has ended or is parked.
type watcher struct {
	id string
	// left gets the run's latest row if that process was this one.
	left chan record.Run
	// moved gets a signal if it was another node. It is nil outside a cluster.
	moved chan struct{}
}

// watch returns a watcher, which the caller must pass to unwatch.
func (d *Driver) watch(id string) *watcher {
	w := &watcher{id: id, left: make(chan record.Run, 1)}
	if d.servesInCluster() {
		w.moved = make(chan struct{}, 1)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers[id] = append(d.watchers[id], w)
	return w
}

func (d *Driver) unwatch(w *watcher) {
	d.mu.Lock()
	defer d.mu.Unlock()
	others := slices.DeleteFunc(d.watchers[w.id], func(other *watcher) bool { return other == w })
	if len(others) == 0 {
		delete(d.watchers, w.id)
		return
	}
	d.watchers[w.id] = others
}

// notifyLeft is called with d.mu held. It never blocks, because the new row replaces one that was not taken.
func (d *Driver) notifyLeft(row record.Run) {
	for _, w := range d.watchers[row.ID] {
		select {
		case <-w.left:
		default:
		}
		w.left <- row
	}
}

// notifyMoved is called by the store when another node has let a run go. It never blocks.
func (d *Driver) notifyMoved(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range d.watchers[id] {
		select {
		case w.moved <- struct{}{}:
		default:
		}
	}
}
