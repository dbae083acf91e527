"""V1-like (Pinto, Cox & DiCarlo): normalised, pooled Gabor responses, in the variant "A+"."""
