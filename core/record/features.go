package record

// FeatureFilter lets servers of different versions share a store. A store may lack it.
type FeatureFilter interface {
	// Support names every feature that this process has. It is called once, before any claim.
	// From then on the store leaves a run whose Needs has another feature to other processes:
	// Owners.ClaimDue, Owners.NextDue, Requests.Pending and Sweeper.DeleteEnded pass over it,
	// and Owners.Claim gives ErrConflict.
	Support(features []string)
}
